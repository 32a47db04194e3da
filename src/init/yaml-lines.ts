// Lines of a config. Names come from servers and drivers, so nothing in them may start a key or a line.
import { stringify } from 'yaml';
import { clip } from '../common/text.js';

const COMMENT_COLUMN = 36;
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}]/gu;

export const comment = (text: string): string => `# ${clip(text.replace(UNPRINTABLE, ' '), 200)}`;

export function scalar(text: string): string {
  if (/^[\p{L}\p{N}_.:/@+-]+$/u.test(text)) return stringify(text, { lineWidth: 0 }).trimEnd();
  const escape = (found: string): string => `\\U${(found.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`;
  return JSON.stringify(text).replace(UNPRINTABLE, escape);
}

export function noted(line: string, note: string | null | undefined): string {
  return note ? `${line.padEnd(COMMENT_COLUMN - 2)}  ${comment(note)}` : line;
}
