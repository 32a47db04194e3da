import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { EXIT, InputError } from '../common/errors.js';
import { listSome, plural } from '../common/text.js';
import { type Contrast, compareSides } from './compare.js';
import { mixedModels } from './setup-identity.js';
import { type Night, type Side, setupsOf, wholeRun } from './side.js';
import { FEWEST_DIFFERING } from './sign-flip.js';
import { groupBy, tallyByTask } from './statistics.js';
import { type SetupSummary, setupName, summarize } from './summary.js';

export interface Gates {
  /** From 0 to 100. */
  minScore?: number | undefined;
  /** As a function, it is chosen once it is known what the run has run. Null if no run will do. */
  baseline?: Side | ((tonight: Night) => Side | null) | undefined;
}

export interface GateResult {
  gate: 'min-score' | 'baseline';
  /** `unjudged`: the trials that would decide it are missing. */
  status: 'passed' | 'missed' | 'unjudged';
  message: string;
}

/** So that a mean of exactly the minimum is not lost to floating point. */
const SLACK = 1e-9;

function judgeScore(setup: SetupSummary, minScore: number): Omit<GateResult, 'gate'> {
  const { meanScore, counted, planned } = setup;
  const name = setupName(setup);
  if (meanScore === null) return { status: 'unjudged', message: `${name} has no scored trial.` };
  const missing = planned - counted;
  // Rounded down, so that a miss never reads as the minimum.
  const shown = Math.floor((meanScore + SLACK) * 100) / 100;
  const isBelow = meanScore + SLACK < minScore;
  const fact = `${name} has a mean score of ${shown}, ${isBelow ? 'below' : 'not below'} ${minScore}`;
  // The result stands only if no score for the missing trials could change it.
  const ifMissingScore = (score: number): number => (meanScore * counted + score * missing) / planned + SLACK;
  if (ifMissingScore(100) < minScore) return { status: 'missed', message: `${fact}.` };
  if (ifMissingScore(0) >= minScore) return { status: 'passed', message: `${fact}.` };
  return { status: 'unjudged', message: `${fact}, but ${plural(missing, 'trial')} with no score could change that.` };
}

function judgeDrop(
  name: string,
  { verdict, acceptance, tasks, differing, pValue }: Contrast,
): Omit<GateResult, 'gate'> {
  if (acceptance === null)
    return { status: 'unjudged', message: `${name} has no judged, unchanged task in common with the baseline.` };
  const [before, now] = [acceptance.b, acceptance.a].map((rate) => `${Math.round(rate * 100)}%`);
  const fact = `${name} went from ${before} to ${now} accepted on ${plural(tasks, 'task')}`;
  const p = `p = ${Number(pValue.toPrecision(2))}`;
  if (verdict === 'b') return { status: 'missed', message: `${fact}, a significant drop (${p}).` };
  if (acceptance.a >= acceptance.b) return { status: 'passed', message: `${fact}.` };
  const why = differing < FEWEST_DIFFERING ? `under ${FEWEST_DIFFERING} tasks differ` : p;
  return { status: 'passed', message: `${fact}, which could be chance (${why}).` };
}

/**
 * Fails if the baseline could not judge this plan. Returns warnings. Setups are matched by name, except that a lone
 * setup may be held to another lone one.
 */
export function checkBaseline(baseline: Side, plan: readonly PlannedTrial[]): string[] {
  const planned = groupBy(plan, setupName);
  const known = setupsOf(baseline);
  const recorded = groupBy(
    baseline.flatMap(({ trials }) => trials),
    setupName,
  );
  const lone = planned.size === 1 && known.length === 1 ? known[0] : undefined;
  const runs = listSome(baseline.map(({ run }) => run.id));
  const matched = [...planned].filter(([name]) => known.includes(lone ?? name));
  if (matched.length === 0) {
    throw new InputError(
      `--baseline: ${runs} has none of this run's setups.`,
      `It has ${listSome(known, 10)}, and this run has ${listSome([...planned.keys()], 10)}.`,
    );
  }
  return matched.flatMap(([name, trials]) => {
    const judged = tallyByTask(recorded.get(lone ?? name) ?? []);
    const shared = new Set(trials.map(({ task }) => task).filter((task) => judged.has(task))).size;
    if (shared === 0) {
      throw new InputError(
        `--baseline: ${runs} has no judged trial of ${lone ?? name} on this run's tasks.`,
        'Finish it with "trialbox resume", or name another run.',
      );
    }
    const isFew = shared < FEWEST_DIFFERING;
    return [
      lone !== undefined && lone !== name && `${name} is held to the baseline's only setup, ${lone}.`,
      isFew &&
        `${name} shares ${plural(shared, 'task')} with the baseline. Under ${FEWEST_DIFFERING}, no drop is significant.`,
    ].filter((warning) => warning !== false);
  });
}

export function judgeGates(
  bundle: Bundle,
  { minScore, baseline }: Gates,
): { results: GateResult[]; warnings: string[] } {
  const results: GateResult[] = [];
  const [mixed] = mixedModels(bundle);
  if (mixed) {
    if (minScore !== undefined) results.push({ gate: 'min-score', status: 'unjudged', message: mixed });
    if (baseline !== undefined) results.push({ gate: 'baseline', status: 'unjudged', message: mixed });
    return { results, warnings: [] };
  }
  const { setups } = summarize(bundle);
  if (minScore !== undefined) {
    for (const setup of setups) results.push({ gate: 'min-score', ...judgeScore(setup, minScore) });
    if (setups.length === 0) results.push({ gate: 'min-score', status: 'unjudged', message: 'The run has no trials.' });
  }
  if (baseline === undefined) return { results, warnings: [] };
  const tonight = wholeRun(bundle);
  const earlier = typeof baseline === 'function' ? baseline(tonight) : baseline;
  if (earlier === null) {
    const message = 'No earlier run has a judged trial of these setups on these tasks, unchanged.';
    return { results: [...results, { gate: 'baseline', status: 'unjudged', message }], warnings: [] };
  }
  const comparison = compareSides([tonight], earlier, ['this run', 'the baseline']);
  for (const one of comparison.setups) results.push({ gate: 'baseline', ...judgeDrop(one.setup, one) });
  // Small drops in several setups can be significant only together.
  const name = comparison.a.setups.length === 1 ? comparison.a.setups.join() : 'The run as a whole';
  results.push({ gate: 'baseline', ...judgeDrop(name, comparison) });
  return { results, warnings: comparison.warnings };
}

/** An interruption comes first, then a miss, which stands even in an incomplete run, and then missing work. */
export function exitCodeAfter(runExitCode: number, results: readonly GateResult[]): number {
  if (runExitCode === EXIT.interrupted) return runExitCode;
  if (results.some(({ status }) => status === 'missed')) return EXIT.gateMissed;
  return results.some(({ status }) => status === 'unjudged') ? EXIT.incomplete : runExitCode;
}
