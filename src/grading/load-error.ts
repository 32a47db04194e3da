// Why a patch's code did not load or compile, in the words of the runner or the compiler.
import { withoutColors } from '../common/text.js';
import type { SuiteOutput } from '../ecosystems/ecosystem.js';
import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';
import { WHOLE_SUITE } from '../ecosystems/reports/formats.js';
import type { SuiteRun } from './suite.js';
import type { Counts } from './tally.js';

const MOST_LINES = 25;
const MOST_NAMES = 200;
const LONGEST_LINE = 1000;
/** A report is cut to this length. A log is never longer. */
const MOST_CHARS = 600_000;

export const outputOf = ({ log, report }: Pick<SuiteRun, 'log' | 'report'>): SuiteOutput => ({
  log: withoutColors(log.toString()),
  report: withoutColors(report?.slice(0, MOST_CHARS) ?? ''),
});

export const knownLoadError = (output: SuiteOutput): string | null | undefined =>
  ECOSYSTEMS.map((ecosystem) => ecosystem.loadErrorIn?.(output)).find(Boolean);

/** Undefined unless it seems that some test that counts was never run. */
export function loadErrorOf({ run, counts }: { run: SuiteRun; counts: Counts }): string | undefined {
  const hasNoResult = run.failure === 'build_failed' || run.failure === 'no_report';
  if (run.failure !== null && !hasNoResult) return undefined;
  // A group that failed after its tests had run is named among the failures too.
  const hasRun = (failed: string): boolean =>
    failed !== WHOLE_SUITE && run.results.some(({ name }) => name === failed || name.startsWith(`${failed} > `));
  const failed = [...counts.hidden.failedNames, ...counts.regression.failedNames].slice(0, MOST_NAMES);
  // With no reference fix, a file that does not load may be all that is known of the tests.
  const passesNone = failed.length > 0 && !run.results.some(({ passed }) => passed);
  if (!passesNone && failed.every(hasRun)) return undefined;

  const output = outputOf(run);
  const known = knownLoadError(output);
  const last = hasNoResult ? `${output.log}\n${output.report}`.trim().split('\n').slice(-MOST_LINES) : [];
  const lines = known?.replace(/^\n+/, '').split('\n', MOST_LINES) ?? last;
  // A line is kept whole or not at all, since half a secret would not be masked.
  return (
    lines
      .map((line) => (line.length > LONGEST_LINE ? '[a long line]' : line))
      .join('\n')
      .trimEnd() || undefined
  );
}
