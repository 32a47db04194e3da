// Quoting for the lines that cron and systemd run.
import { shellWord } from '../common/shell.js';

/**
 * cron ends a command at a bare %, and some crons read \\ as \. Here each % is escaped outside the quotes, and a quote
 * follows each backslash, so the shell gets the same word whether or not cron has removed the escapes.
 */
export function cronWord(word: string): string {
  return shellWord(word).replace(/'\\''|[%\\]/g, (found) => ({ '%': "'\\%'", '\\': "\\''" })[found] ?? found);
}

/** For ExecStart=, where % starts a specifier and $ a variable, even between quotes. */
export function systemdWord(word: string): string {
  return `"${word.replace(/["\\]/g, '\\$&').replace(/[%$]/g, '$&$&')}"`;
}
