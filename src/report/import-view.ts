import type { ImportResult } from '../authoring/import/import-tasks.js';
import { listSome, plural } from '../common/text.js';
import { groupBy } from '../stats/statistics.js';
import { type Screen, hang, oneLine, printable, sections } from './terminal.js';

/** Tasks that share a remark are listed once, above it. */
function grouped(remarks: readonly [id: string, text: string][], screen: Screen): string[] {
  const shared = [...groupBy(remarks, ([, text]) => text)].map(([text, own]) => {
    const ids = own.map(([id]) => oneLine(id));
    return { text, title: listSome(ids, 6) };
  });
  return [...groupBy(shared, ({ title }) => title)].flatMap(([title, own]) => [
    hang('  ', screen.colors.bold(title), screen),
    ...own.map(({ text }) => hang('    - ', printable(text), screen)),
  ]);
}

export function renderImport(results: readonly ImportResult[], folder: string, screen: Screen): string {
  const having = (wanted: ImportResult['status']): ImportResult[] => results.filter(({ status }) => status === wanted);
  const [imported, existing, skipped] = [having('imported'), having('exists'), having('skipped')];
  const notes = imported.flatMap(({ id, notes: own }) => own.map((note): [string, string] => [id, note]));
  // What differs from the original may be why a task failed.
  const reasons = skipped.flatMap(({ id, reason, notes: own }) =>
    [reason ?? '', ...own].map((text): [string, string] => [id, text]),
  );
  const totals = [
    `Imported ${plural(imported.length, 'task')} into ${oneLine(folder)}.`,
    existing.length > 0 &&
      `Left ${plural(existing.length, 'task')} as ${existing.length === 1 ? 'it was' : 'they were'}: ${listSome(existing.map(({ id }) => oneLine(id)))}.`,
    skipped.length > 0 && screen.colors.red(`Skipped ${plural(skipped.length, 'task')}.`),
  ];
  return sections(
    notes.length > 0 && [screen.colors.yellow('Imported, with differences'), ...grouped(notes, screen)].join('\n'),
    reasons.length > 0 && [screen.colors.red('Skipped'), ...grouped(reasons, screen)].join('\n'),
    hang('', totals.filter(Boolean).join(' '), screen),
  );
}
