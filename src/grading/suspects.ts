// Weighs all the runs of one suite, with a patch and with the reference fix, and says which run to make next.
import { type TestFailureCause, type NextRun, type FailureTally, type TestHistory, findCause } from './cause.js';

/** The names of the tests that failed in one run. */
export type Failures = ReadonlySet<string>;

export interface Sightings {
  patch: readonly Failures[];
  reference: readonly Failures[];
  knownUnstable: ReadonlySet<string>;
}

/** A test that has failed with the patch. */
export interface Suspect extends TestHistory {
  name: string;
  cause: TestFailureCause;
}

export interface Weighed {
  /** While there is a `next`, their causes are the best guesses. */
  suspects: Suspect[];
  next: NextRun | null;
}

const tallyOf = (runs: readonly Failures[], isFailed: (run: Failures) => boolean): FailureTally => ({
  runs: runs.length,
  failures: runs.filter(isFailed).length,
});

/** A race may fail another test each time, so the runs are weighed as wholes too, while the reference has never failed. */
function weighWholeRuns({ patch, reference, knownUnstable }: Sightings): ReturnType<typeof findCause> | null {
  const isFailed = (run: Failures): boolean => [...run].some((name) => !knownUnstable.has(name));
  const history = { patch: tallyOf(patch, isFailed), reference: tallyOf(reference, isFailed), wasUnstable: false };
  if (history.reference.failures > 0 || history.patch.failures < 2) return null;
  // One more run, as if it had passed, asks for the same proof as a test that fails at times.
  return findCause({ ...history, patch: { ...history.patch, runs: patch.length + 1 } }, Infinity);
}

/** `sightingsOf` says how often a test must fail with the patch alone, before that is believed. */
export function weigh(sightings: Sightings, sightingsOf: (name: string) => number): Weighed {
  const { patch, reference, knownUnstable } = sightings;
  const unstable = new Set([...knownUnstable, ...reference.flatMap((run) => [...run])]);
  const findings = [...new Set(patch.flatMap((run) => [...run]))].map((name) => {
    const isFailed = (run: Failures): boolean => run.has(name);
    const history = {
      patch: tallyOf(patch, isFailed),
      reference: tallyOf(reference, isFailed),
      wasUnstable: knownUnstable.has(name),
    };
    return { name, history, finding: findCause(history, sightingsOf(name), unstable.size) };
  });
  const whole = weighWholeRuns(sightings);
  const all = [...findings.map(({ finding }) => finding), ...(whole ? [whole] : [])];
  const causeOf = (finding: (typeof all)[number]): TestFailureCause =>
    'cause' in finding ? finding.cause : finding.ifLast;
  const isRace = whole !== null && causeOf(whole) === 'patch';
  const suspects = findings.map(({ name, history, finding }): Suspect => {
    const cause = causeOf(finding);
    return { name, ...history, cause: cause === 'rare' && isRace ? 'patch' : cause };
  });
  // One test that the patch breaks settles the verdict.
  if (all.some((finding) => 'cause' in finding && finding.cause === 'patch')) return { suspects, next: null };
  const wanted = all.flatMap((finding) => ('next' in finding ? finding.next : []));
  const inTurn = reference.length < patch.length ? 'reference' : 'patch';
  return { suspects, next: wanted.includes(inTurn) ? inTurn : (wanted[0] ?? null) };
}
