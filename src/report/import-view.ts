import type { ImportResult } from '../authoring/import/import-tasks.js';
import { listSome, plural } from '../common/text.js';
import { type Screen, hang, oneLine, printable, sections } from './terminal.js';

/** Tasks that share a remark are listed once, above it. */
function grouped(remarks: readonly [id: string, text: string][], screen: Screen): string[] {
  const idsOf = new Map<string, string[]>();
  for (const [id, text] of remarks) idsOf.set(text, [...(idsOf.get(text) ?? []), id]);
  const textsOf = new Map<string, string[]>();
  for (const [text, ids] of idsOf) {
    const title = listSome(ids.map(oneLine), 6);
    textsOf.set(title, [...(textsOf.get(title) ?? []), text]);
  }
  return [...textsOf].flatMap(([title, texts]) => [
    hang('  ', screen.colors.bold(title), screen),
    ...texts.map((text) => hang('    - ', printable(text), screen)),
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
