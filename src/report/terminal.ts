import picocolors from 'picocolors';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { FAULT_OF, type Outcome } from '../bundle/outcome.js';
import { visible } from '../common/visible.js';

export type Colors = ReturnType<typeof picocolors.createColors>;

/** Where text is going. */
export interface Screen {
  colors: Colors;
  /** Infinite for a file or a pipe. */
  width: number;
}

export function screenOf(stream: NodeJS.WriteStream): Screen {
  // A pipe has no `isTTY`. Given undefined, picocolors would colour any output under CI.
  const isColored = Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return {
    colors: picocolors.createColors(isColored),
    width: stream.isTTY && stream.columns > 0 ? stream.columns : Infinity,
  };
}

/** Text from an agent or a repo stays text: nothing in it can move the cursor, set a colour or reorder a line. */
export const printable = (text: string): string => visible(text.replace(/\r\n/g, '\n').replace(/\t/g, '  '));

export const oneLine = (text: string): string => printable(text).replace(/\s*\n\s*/g, ' ');

export function paintOutcome(outcome: Outcome, colors: Colors): string {
  const fault = FAULT_OF[outcome];
  return (fault === 'none' ? colors.green : fault === 'agent' ? colors.red : colors.yellow)(outcome);
}

/** Wraps `text` to the screen, after `prefix` on the first line and under it on the others. */
export function hang(prefix: string, text: string, { width }: Screen): string {
  const indent = stringWidth(prefix);
  const wrapped = width - indent >= 20 && width !== Infinity ? wrapAnsi(text, width - indent, { hard: true }) : text;
  return prefix + wrapped.replaceAll('\n', `\n${' '.repeat(indent)}`);
}

export interface Column {
  title: string;
  isNumber?: boolean;
}

export const textColumns = (...titles: string[]): Column[] => titles.map((title) => ({ title }));
export const numberColumns = (...titles: string[]): Column[] => titles.map((title) => ({ title, isNumber: true }));

/** One line a row, the titles first. The last column wraps. Cells must be printable already. */
export function tableLines(columns: readonly Column[], rows: readonly (readonly string[])[], screen: Screen): string[] {
  const hasTitles = columns.some(({ title }) => title !== '');
  const all = hasTitles ? [columns.map(({ title }) => screen.colors.dim(title)), ...rows] : rows;
  const widths = columns.map((_, at) => all.reduce((widest, row) => Math.max(widest, stringWidth(row[at] ?? '')), 0));
  return all.map((row) => {
    const cells = columns.map(({ isNumber }, at) => {
      const cell = row[at] ?? '';
      const padding = ' '.repeat((widths[at] ?? 0) - stringWidth(cell));
      return isNumber ? padding + cell : at === columns.length - 1 ? cell : cell + padding;
    });
    const lead = cells
      .slice(0, -1)
      .map((cell) => `${cell}  `)
      .join('');
    return (columns.at(-1)?.isNumber ? lead + cells.at(-1) : hang(lead, cells.at(-1) ?? '', screen)).trimEnd();
  });
}

export const table = (columns: readonly Column[], rows: readonly (readonly string[])[], screen: Screen): string =>
  tableLines(columns, rows, screen).join('\n');

/** Labels and their values. A null value leaves its line out. */
export function fields(pairs: readonly (readonly [string, string | null])[], screen: Screen): string {
  const rows = pairs.flatMap(([label, value]) => (value === null ? [] : [[screen.colors.dim(label), value]]));
  return table([{ title: '' }, { title: '' }], rows, screen);
}

/** `fields` for values that may hold untrusted text. Each is made printable, and put on one line. */
export function textFields(pairs: readonly (readonly [string, string | null])[], screen: Screen): string {
  return fields(
    pairs.map(([label, value]) => [label, value && oneLine(value)]),
    screen,
  );
}

export const sections = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join('\n\n');
