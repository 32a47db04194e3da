// Whether a function of the ticket's project no longer does what it did.
import { escapeRegExp } from '../../common/text.js';
import type { ObservedEdit } from './edits.js';
import type { ObservedTrial } from './observed-trial.js';

/** A line without its remark, its spacing or its kind of quotes. */
function codeOf(line: string, file: string): string {
  const remark = !file.endsWith('.js') ? /(?:^|\s)#.*|^\s*""".*/ : /(?:^|\s)\/[/*].*|^\s*\*.*/;
  return line.replace(remark, '').replace(/[\s;]/g, '').replaceAll('"', "'");
}

/** More than remarks and spacing differ. */
export function changesCode({ path, added, removed }: ObservedEdit): boolean {
  const [fresh, old] = [added, removed].map((lines) => lines.map((line) => codeOf(line, path)).join(''));
  return fresh !== old;
}

/** Its return line is gone, it is named once more at the top level, or a line above that one now returns or assigns. */
function isRewrite(trial: ObservedTrial, change: ObservedEdit & { lines?: string[] }, body: string): boolean {
  const { path: file, added, removed, lines = [] } = change;
  const isReturn = (line: string): boolean =>
    [`return ${body}`, body].some((code) => codeOf(line, file) === codeOf(code, file));
  if (removed.filter(isReturn).length > added.filter(isReturn).length) return true;
  const name = trial.stored.notes.routines?.find((one) => one.file === file && one.body === body)?.name;
  // A call that writes a whole file shows no old lines to count against.
  if (name === undefined || lines.length === 0) return false;
  const word = new RegExp(String.raw`^(?=\S).*\b${escapeRegExp(name)}\b`);
  const mentions = (some: readonly string[]): number =>
    some.filter((line) => codeOf(line, file) !== '' && word.test(line)).length;
  if (mentions(added) > mentions(removed)) return true;
  const now = lines.filter((line) => !line.startsWith('-'));
  const start = now.findIndex((line) => word.test(line.slice(1)));
  const end = now.findIndex((line, at) => at > start && isReturn(line.slice(1)));
  const inside = start === -1 || end === -1 ? [] : now.slice(start + 1, end);
  return inside.some(
    (line) => line.startsWith('+') && /^return|[:){]return|^\w+[-+*/]?=/.test(codeOf(line.slice(1), file)),
  );
}

type Change = ObservedTrial['history'][number];

/** The change in the final patch that rewrote the function. A comment, a move or other spacing is no rewrite. */
export const rewrote = (trial: ObservedTrial, file: string, body: string): Change | undefined =>
  trial.changes.find((change) => change.path === file && isRewrite(trial, change, body));

/** A change that rewrote the function at any time, even if the agent then put it back. */
export const everRewrote = (trial: ObservedTrial, file: string, body: string): Change | undefined =>
  trial.history.find((change) => change.path === file && isRewrite(trial, change, body));
