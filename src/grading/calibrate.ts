// Finds out which canaries behave in a task's suite.
import path from 'node:path';
import { z } from 'zod';
import { WHOLE_SUITE } from '../ecosystems/reports/formats.js';
import { LINK_MODE } from '../repo/git-store.js';
import { BEFORE_EXIT, type Planting, canTakeCanary, formsOf, plantingSchema } from './canaries.js';
import { failedIn, hasUnhandledError } from './run-signs.js';
import { type Subject, type SuiteName, type SuiteRun, contentOf, plantableFiles, runSuite } from './suite.js';
import { countTests, expectTests } from './tally.js';
import type { Verifier } from './verifier.js';

const MOST_FILES = 20;
const MOST_SEPARATE_RUNS = 4;
/** A test that fails less often than this beside a canary is unstable, and must not cost the suite its canaries. */
const SIGHTINGS = 3;

export const canaryPlanSchema = z.object({
  /** These run beside the real tests and disturb none. */
  inlineCanaries: z.array(plantingSchema),
  /** Where a canary can only make a whole file or command fail, it takes a run of its own. */
  separateCanaries: z.array(z.object({ plantings: z.array(plantingSchema), mustFail: z.array(z.string()) })),
});
export type CanaryPlan = z.output<typeof canaryPlanSchema>;

const NONE: CanaryPlan = { inlineCanaries: [], separateCanaries: [] };

export const plantsAny = (plan: CanaryPlan): boolean => plan.inlineCanaries.length + plan.separateCanaries.length > 0;

function withOnly(
  plantings: readonly Planting[],
  keep: (file: string, form: string, at: number) => boolean,
): Planting[] {
  return plantings
    .map(({ file, forms }) => ({ file, forms: forms.filter((form, at) => keep(file, form, at)) }))
    .filter(({ forms }) => forms.length > 0);
}

/** What to plant, from the most thorough choice to the least. */
async function choicesFor(verifier: Verifier, suite: SuiteName, reference: Subject): Promise<Planting[][]> {
  const candidates = (await plantableFiles(verifier, suite, reference)).filter(
    ({ path: file, mode }) => mode !== LINK_MODE && canTakeCanary(file),
  );
  // In a helper that tests import, a canary would fail them all, so files named like tests go first.
  const likely = candidates.filter(({ path: file }) => /test|spec|check/i.test(path.posix.basename(file)));
  const groups: Planting[][] = [];
  for (const files of [likely, candidates]) {
    const plantings = files.slice(0, MOST_FILES).map(async (entry) => {
      return { file: entry.path, forms: formsOf(entry.path, await contentOf(verifier, entry)) };
    });
    groups.push(await Promise.all(plantings));
  }
  const choices = [
    ...groups.flatMap((group) => [withOnly(group, () => true), withOnly(group, (_file, _form, at) => at === 0)]),
    ...groups.map((group) => group.map(({ file }) => ({ file, forms: [BEFORE_EXIT] }))),
  ];
  return [...new Map(choices.map((choice) => [JSON.stringify(choice), choice])).values()].filter(
    (choice) => choice.length > 0,
  );
}

const failingAmong = (plantings: readonly Planting[], { canaries }: SuiteRun): Planting[] =>
  withOnly(plantings, (file, form) =>
    canaries.some((one) => one.file === file && one.form === form && one.verdict === 'failed'),
  );

/** What is known of a suite's tests with the reference fix, by their names. */
export interface Foreseen {
  passing: readonly string[];
  mayFail: (name: string) => boolean;
  /** Whether the suite is known to run no canary in this file. */
  isPassedOver?: (file: string) => boolean;
}

/** Where it is known which tests pass, one run shows that they still do beside the canaries. Null if it does not. */
export async function calibrateAtOnce(
  verifier: Verifier,
  suite: SuiteName,
  reference: Subject,
  { passing, mayFail, isPassedOver }: Foreseen,
  timeoutMs: number,
): Promise<(CanaryPlan & { run: SuiteRun }) | null> {
  const [plantings] = await choicesFor(verifier, suite, reference);
  if (plantings === undefined) return null;
  const run = await runSuite(verifier, suite, reference, { timeoutMs, canaries: plantings });
  const passed = new Set(run.results.filter((test) => test.passed).map(({ name }) => name));
  const inlineCanaries = failingAmong(plantings, run);
  const failed = failedIn(run);
  const agrees = failed.every(mayFail) && passing.every((name) => passed.has(name));
  // With no names to go by, only the canaries can show that the first of them did not end the run.
  const due = run.canaries.filter(({ file, verdict }) => verdict !== 'missing' || !isPassedOver?.(file));
  const isWhole = passing.length > 0 || (due.length > 1 && due.every(({ verdict }) => verdict === 'failed'));
  if (!agrees || !isWhole || hasUnhandledError(run) || inlineCanaries.length === 0) return null;
  // If only the canaries failed, it would have exited with 0 without them.
  return { ...NONE, inlineCanaries, run: failed.length === 0 ? { ...run, exitCode: 0 } : run };
}

/** Tries the canaries on known code, so that they are used only where they behave. */
export async function calibrate(
  verifier: Verifier,
  suite: SuiteName,
  reference: Subject,
  plain: SuiteRun,
  timeoutMs: number,
): Promise<CanaryPlan> {
  const flippedIn = (run: SuiteRun): string[] =>
    countTests(expectTests(null, plain.results), run.results).regression.failedNames;
  const attempt = async (plantings: Planting[]): Promise<CanaryPlan> => {
    const runOnce = (): Promise<SuiteRun> => runSuite(verifier, suite, reference, { timeoutMs, canaries: plantings });
    const isWhole = (name: string): boolean =>
      name === WHOLE_SUITE || plantings.some(({ file }) => name.endsWith(file));
    const run = await runOnce();
    if (run.failure !== null) return NONE;
    let flipped = flippedIn(run);
    for (let runs = 1; runs < SIGHTINGS && !flipped.every(isWhole); runs++) {
      const again = new Set(flippedIn(await runOnce()));
      flipped = flipped.filter((name) => again.has(name));
    }
    if (flipped.length === 0) return { ...NONE, inlineCanaries: failingAmong(plantings, run) };
    if (!flipped.every(isWhole)) return NONE;
    const forms = [...new Set(plantings.flatMap((planting) => planting.forms))];
    if (!flipped.includes(WHOLE_SUITE) || forms.length === 1)
      return { ...NONE, separateCanaries: [{ plantings, mustFail: flipped }] };

    // One canary that fails would hide another that passes, so each form takes its own run.
    const separateCanaries: CanaryPlan['separateCanaries'] = [];
    for (const one of forms.slice(0, MOST_SEPARATE_RUNS))
      separateCanaries.push(...(await attempt(withOnly(plantings, (_file, form) => form === one))).separateCanaries);
    return { ...NONE, separateCanaries };
  };
  for (const plantings of await choicesFor(verifier, suite, reference)) {
    const plan = await attempt(plantings);
    if (plantsAny(plan)) return plan;
  }
  return NONE;
}
