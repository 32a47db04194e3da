// Whether a patch is why a test failed, from how often the test failed with that patch and with the reference fix.

/** The runs of a suite, and in how many of them one test failed. */
export interface FailureTally {
  runs: number;
  failures: number;
}

export interface TestHistory {
  patch: FailureTally;
  reference: FailureTally;
  /** It has failed with the reference fix on an earlier occasion. */
  wasUnstable: boolean;
}

/**
 * `unstable`: it passes with the patch, and fails at times with the reference too. `rare`: it failed with the patch,
 * too seldom to tell. `broken`: it does not work with the reference now, so it says nothing of the patch.
 */
export type TestFailureCause = 'patch' | 'unstable' | 'rare' | 'broken';
export type NextRun = 'patch' | 'reference';

/** A patch is blamed once chance would explain its failures less often than this. */
const SURE = 0.001;
/** The same, when no more runs can be had. */
const LIKELY = 0.05;
const MOST_ROUNDS = 12;
/** A test that fails one time in ten gets through this many runs 2 times in 1,000. */
const MOST_REFERENCE_RUNS = 60;
const FAILURES_TO_BE_BROKEN = 3;

/** If the patch made no difference, the chance that so many of the failures fell on its runs: Fisher's exact test. */
export function chanceOf({ patch, reference }: Pick<TestHistory, 'patch' | 'reference'>): number {
  const choose = (n: number, k: number): number => (k < 0 || k > n ? 0 : k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
  const failures = patch.failures + reference.failures;
  let ways = 0;
  for (let own = patch.failures; own <= failures; own++)
    ways += choose(patch.runs, own) * choose(reference.runs, failures - own);
  return ways / choose(patch.runs + reference.runs, failures);
}

/** The two take turns, so that a host that is busy for a while slows both. */
const inTurn = ({ patch, reference }: TestHistory): NextRun => (reference.runs < patch.runs ? 'reference' : 'patch');

type Finding = { cause: TestFailureCause } | { next: NextRun; ifLast: TestFailureCause };

function ofSteadyFailure(history: TestHistory, sightings: number): Finding {
  const { patch, reference, wasUnstable } = history;
  if (reference.runs > 0 && reference.failures === reference.runs)
    return reference.runs >= FAILURES_TO_BE_BROKEN ? { cause: 'broken' } : { next: inTurn(history), ifLast: 'broken' };
  if (!wasUnstable && reference.failures === 0)
    return patch.runs >= sightings ? { cause: 'patch' } : { next: inTurn(history), ifLast: 'patch' };
  const chance = chanceOf(history);
  const ifLast = chance <= LIKELY || reference.failures === 0 ? 'patch' : 'broken';
  return chance <= SURE || patch.runs > MOST_ROUNDS ? { cause: ifLast } : { next: inTurn(history), ifLast };
}

function ofOccasionalFailure(history: TestHistory, unstableBeside: number): Finding {
  const { patch, reference, wasUnstable } = history;
  if (wasUnstable || reference.failures > 0) return { cause: 'unstable' };
  const hasRounds = patch.runs <= MOST_ROUNDS;
  if (patch.failures === 1) return hasRounds ? { next: inTurn(history), ifLast: 'rare' } : { cause: 'rare' };
  // Among many unstable tests, some one will look like the patch's doing by chance.
  const chance = chanceOf(history) * (1 + unstableBeside);
  if (chance <= SURE) return { cause: 'patch' };
  if (reference.runs >= MOST_REFERENCE_RUNS) return { cause: unstableBeside === 0 ? 'patch' : 'rare' };
  return { next: hasRounds ? inTurn(history) : 'reference', ifLast: chance <= LIKELY ? 'patch' : 'rare' };
}

/**
 * The cause, or the run to make next and the best guess without it. A test that has never passed with the patch, and
 * never failed with the reference, must fail `sightings` times. `unstableBeside` counts the suite's unstable tests.
 */
export function findCause(history: TestHistory, sightings: number, unstableBeside: number = 0): Finding {
  const { runs, failures } = history.patch;
  return failures === runs ? ofSteadyFailure(history, sightings) : ofOccasionalFailure(history, unstableBeside);
}
