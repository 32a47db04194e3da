// Compares the tests that a row lists with those that were measured to count.
import { clip, listSome, plural } from '../../common/text.js';
import type { Project } from '../../ecosystems/detection.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { WHOLE_SUITE } from '../../ecosystems/reports/formats.js';
import type { ExpectedTest } from '../../grading/tally.js';
import type { SweBenchRow } from './swe-bench-rows.js';

/** SWE-bench's readers cut some ids at their first space, and run two into one where a test leaves no verdict. */
const cutShort = (id: string): string => (id.includes('::') ? id.replace(/\s[^]*/, '') : id);
const partsOf = (id: string): string[] => [id, ...id.split(' ... ').slice(1)];

async function testsById(expected: readonly ExpectedTest[], project: Project): Promise<Map<string, Set<ExpectedTest>>> {
  const byId = new Map<string, Set<ExpectedTest>>();
  for (const test of expected) {
    const ids = [test.name, test.name.replace(/^[^]* > /, '')];
    for (const { sweBench } of ECOSYSTEMS) ids.push(...((await sweBench?.idsOf?.(test.name, project)) ?? []));
    for (const id of [...ids, ...ids.map(cutShort)]) byId.set(id, (byId.get(id) ?? new Set()).add(test));
  }
  return byId;
}

const counts = ({ hidden, regression }: ExpectedTest): boolean => hidden + regression > 0;

/** One sentence if they agree, or else one for each way in which they do not. */
export async function notesOnLists(
  row: Pick<SweBenchRow, 'FAIL_TO_PASS' | 'PASS_TO_PASS'>,
  expected: readonly ExpectedTest[],
  project: Project,
): Promise<string[]> {
  if (expected.every(({ name }) => name === WHOLE_SUITE)) return [];
  const byId = await testsById(expected, project);
  const differences = new Map<string, string[]>();
  const differs = (how: string, name: string): unknown =>
    differences.get(how)?.push(name) ?? differences.set(how, [name]);
  const listed = new Set<ExpectedTest>();
  for (const list of ['FAIL_TO_PASS', 'PASS_TO_PASS'] as const) {
    for (const id of row[list]) {
      const tests = partsOf(id).flatMap((part) => [...(byId.get(part) ?? [])]);
      for (const test of tests) listed.add(test);
      if (tests.length === 0) differs(`In ${list}, but no test that runs here has that id`, id);
      else if (!tests.some(counts))
        differs(`In ${list}, but failing or skipped here even with the fix, so not counted`, id);
      else if (list === 'FAIL_TO_PASS' && !tests.some(({ hidden }) => hidden > 0))
        differs(`In ${list}, but passing here without the fix too`, id);
      else if (list === 'PASS_TO_PASS' && !tests.some(({ regression }) => regression > 0))
        differs(`In ${list}, but failing here without the fix`, id);
    }
  }
  for (const { name, hidden } of expected.filter((test) => counts(test) && !listed.has(test)))
    differs(
      `In neither list, but counted, as passing here ${hidden > 0 ? 'only with' : 'with and without'} the fix`,
      name,
    );
  if (differences.size === 0) return ["The tests that count are those of the row's FAIL_TO_PASS and PASS_TO_PASS."];
  return [...differences].map(([how, names]) => {
    const shown = names.map((name) => `"${clip(name, 150)}"`);
    return `${how} (${plural(names.length, 'test')}): ${listSome(shown, 5)}.`;
  });
}
