import type { RunReport } from '../run-report.js';
import { type Column, oneLine } from '../terminal.js';
import { type Markup, renderDocument } from './document.js';

/**
 * Text from a task or an agent goes in a code span. Backslashes would stop markup too, but not a forge from turning
 * addresses into links and @names into notifications.
 */
function code(text: string): string {
  const line = oneLine(text).trim();
  if (line === '') return '';
  const longest = (line.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const [fence, pad] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return `${fence}${pad}${line}${pad}${fence}`;
}

/** A pipe ends a cell even inside a code span. Parsers disagree on backslashes before one, unless their number is odd. */
const cell = (text: string): string => text.replace(/(\\*)\|/g, '$1$1\\|');

function table(columns: readonly Column[], rows: readonly (readonly string[])[]): string {
  const head = [columns.map(({ title }) => title), columns.map(({ isNumber }) => (isNumber ? '---:' : '---'))];
  return [...head, ...rows].map((cells) => `| ${cells.map(cell).join(' | ')} |`).join('\n');
}

export const MARKDOWN: Markup = {
  code,
  table,
  strong: (text) => `**${text}**`,
  heading: (level, text) => `${'#'.repeat(level)} ${text}`,
  bullets: (lines) => lines.map((line) => `- ${line}`).join('\n'),
};

export const render = (report: RunReport): string => renderDocument(report, MARKDOWN);
