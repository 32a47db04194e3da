// Finds out which canaries behave in a task's suite.
import path from 'node:path';
import { z } from 'zod';
import { LINK_MODE } from '../repo/git-store.js';
import { CANARY_PLACES, type CanaryPlace, canTakeCanary } from './canaries.js';
import { filesWithInlineTests } from './inline-tests.js';
import { WHOLE_SUITE } from './reports/formats.js';
import { type Subject, type SuiteName, type SuiteRun, filesOf, runSuite } from './suite.js';
import { countTests, expectTests } from './tally.js';
import type { Verifier } from './verifier.js';

const MOST_CANARIES = 20;

export const canaryPlanSchema = z.object({
  /** Files whose canaries run beside the real tests and disturb none. */
  inlineCanaries: z.array(z.string()),
  /** Where a canary can only make a whole file or command fail, it takes a run of its own. */
  separateCanaries: z
    .object({ files: z.array(z.string()), place: z.enum(CANARY_PLACES), mustFail: z.array(z.string()) })
    .nullable(),
});
export type CanaryPlan = z.output<typeof canaryPlanSchema>;

export const plantsAny = (plan: CanaryPlan): boolean =>
  plan.inlineCanaries.length > 0 || plan.separateCanaries !== null;

/** Tries the canaries on known code, so that they are used only where they behave. */
export async function calibrate(
  verifier: Verifier,
  suite: SuiteName,
  reference: Subject,
  plain: SuiteRun,
  timeoutMs: number,
): Promise<CanaryPlan> {
  const none = { inlineCanaries: [], separateCanaries: null };
  const attempt = async (files: string[], place: CanaryPlace): Promise<CanaryPlan | null> => {
    if (files.length === 0) return null;
    const run = await runSuite(verifier, suite, reference, {
      timeoutMs,
      canaryFiles: files,
      place,
    });
    if (run.failure !== null || run.canaries.some(({ verdict }) => verdict === 'passed')) return null;
    const flipped = countTests(expectTests(null, plain.results), run.results).regression.failedNames;
    if (flipped.length === 0) {
      const inlineCanaries = run.canaries.filter(({ verdict }) => verdict === 'failed').map(({ file }) => file);
      return inlineCanaries.length > 0 ? { ...none, inlineCanaries } : null;
    }
    const isWhole = (name: string): boolean => name === WHOLE_SUITE || files.some((file) => name.endsWith(file));
    return flipped.every(isWhole) ? { ...none, separateCanaries: { files, place, mustFail: flipped } } : null;
  };
  const candidates = [
    ...filesOf(verifier.task, suite),
    ...(await filesWithInlineTests(verifier.task, suite === 'hidden')),
  ]
    .filter(({ path: file, mode }) => mode !== LINK_MODE && canTakeCanary(file))
    .map((entry) => entry.path);
  // In a helper that tests import, a canary would fail them all, so files named like tests go first.
  const likely = candidates.filter((file) => /test|spec|check/i.test(path.posix.basename(file)));
  for (const place of CANARY_PLACES) {
    for (const files of likely.length < candidates.length ? [likely, candidates] : [likely]) {
      const found = await attempt(files.slice(0, MOST_CANARIES), place);
      if (found) return found;
    }
  }
  return none;
}
