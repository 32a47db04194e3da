// What Aider will make of a reply: its edits and its commands, read from the text that passes the gateway.
import type { WrittenCall } from './agent.js';

/** Where Python ends a line. */
// eslint-disable-next-line no-control-regex -- Python's own list
const LINE_END = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/;
const SEARCH = /^<{5,9} SEARCH>?$/;
const DIVIDER = /^={5,9}$/;
const REPLACE = /^>{5,9} REPLACE$/;
const SHELL_FENCE = /^```(?:bash|sh|cmd|batch|powershell|ps1|zsh|fish|ksh|t?csh)/;

/** A template may open the first thought itself, so that the reply only closes it. */
function withoutThoughts(text: string): string {
  const parts = text.split('</think>');
  const opened = parts.findIndex((part) => !part.includes('<think>'));
  const from = opened === -1 || opened === parts.length - 1 ? 0 : opened + 1;
  return parts
    .map((part, at) => (at < from ? '' : at === parts.length - 1 ? part : part.split('<think>', 1)[0]))
    .join('');
}

/** The last name among the three lines before a block, with any Markdown around it removed. */
function fileBefore(lines: readonly string[], at: number): string | undefined {
  return lines
    .slice(Math.max(0, at - 3), at)
    .map((line) => line.slice(0, 1000).replace(/^\s*```\w*\s*$|^[\s#*`]+|[\s:*`]{1,9}$/g, ''))
    .findLast((name) => name !== '' && !REPLACE.test(name));
}

/** In the order in which Aider acts: it applies every edit first. */
export function callsInReply(reply: string): WrittenCall[] {
  const lines = withoutThoughts(reply).split(LINE_END);
  const is = (at: number, pattern: RegExp): boolean => pattern.test(lines[at]?.trim() ?? '');
  const [edits, commands]: [WrittenCall[], WrittenCall[]] = [[], []];
  let at = 0;
  const linesUpTo = (...ends: RegExp[]): string[] => {
    const from = ++at;
    while (at < lines.length && !ends.some((end) => is(at, end))) at++;
    return lines.slice(from, at);
  };
  for (let path = ''; at < lines.length; at++) {
    if (is(at, SHELL_FENCE) && !is(at + 1, SEARCH) && !is(at + 2, SEARCH)) {
      // Each line gets a shell of its own.
      for (const command of linesUpTo(/^```/).map((line) => line.trim())) {
        if (command !== '' && !command.startsWith('#'))
          commands.push({ tool: 'shell', args: { command }, heading: `Output from ${command}\n` });
      }
    } else if (is(at, SEARCH)) {
      path = fileBefore(lines, at) ?? path;
      const [old, fresh] = [linesUpTo(DIVIDER), linesUpTo(REPLACE, DIVIDER)];
      edits.push({ tool: 'edit', args: { path, old_string: old.join('\n'), new_string: fresh.join('\n') } });
    }
  }
  return [...edits, ...commands];
}
