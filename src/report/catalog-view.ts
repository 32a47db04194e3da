import type { ListedTask, Mark } from '../authoring/catalog.js';
import { clip, plural } from '../common/text.js';
import { type Screen, hang, oneLine, sections, tableLines, textColumns } from './terminal.js';

const MARKS: Record<Mark, string> = { weak: 'weak', nobody: 'that nobody solves', everybody: 'that everybody solves' };
const COLUMNS = textColumns('Task', 'Source', 'Strength', 'Solved', 'Prompt');

function rowOf({ id, source, strength, weakness, trials, accepted, marks, prompt }: ListedTask): string[] {
  const fate = marks.find((mark) => mark !== 'weak');
  return [
    oneLine(id),
    source ?? '-',
    strength ? `${weakness === null ? 'strong' : 'weak'} ${strength.rejected}/${strength.variants}` : '-',
    trials === 0 ? '-' : `${accepted}/${trials}${fate ? ` ${fate}` : ''}`,
    clip(oneLine(prompt.replace(/^#+ |\n[^]*/g, '')), 70),
  ];
}

export function renderCatalog(tasks: readonly ListedTask[], withPrompts: boolean, screen: Screen): string {
  const [titles, ...lines] = tableLines(COLUMNS, tasks.map(rowOf), screen);
  const more = ({ prompt, weakness }: ListedTask): string[] =>
    [
      oneLine(prompt.replace(/^#.*|\n(The examples? below |## )[^]*/g, '').trim()),
      ...(weakness ? [`Weak: ${weakness}.`] : []),
    ].map((text) => screen.colors.dim(hang('  ', clip(text, 600), screen)));
  const counts = Object.entries(MARKS).flatMap(([mark, words]) => {
    const { length } = tasks.filter(({ marks }) => marks.includes(mark as Mark));
    return length > 0 ? `${length} ${words}` : [];
  });
  return sections(
    tasks.length > 0 &&
      [titles, ...tasks.flatMap((task, at) => [lines[at], ...(withPrompts ? more(task) : [])])].join('\n'),
    `${[plural(tasks.length, 'task'), ...counts].join(', ')}.`,
  );
}
