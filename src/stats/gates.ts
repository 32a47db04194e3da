import type { Fall, GateEntry } from '../bundle/gate-record.js';
import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { EXIT, InputError } from '../common/errors.js';
import { listSome, plural } from '../common/text.js';
import { STOPPED_EARLY } from './compare-warnings.js';
import { type Contrast, compareSides } from './compare.js';
import { evidenceOf, marginOf } from './evidence.js';
import { type GateRace, playGate } from './gate-race.js';
import { mixedModels } from './setup-identity.js';
import { type Night, type Side, setupsOf, wholeRun } from './side.js';
import { FEWEST_DIFFERING } from './sign-flip.js';
import { groupBy, tallyByTask } from './statistics.js';
import { setupName } from './setup-name.js';
import { type SetupSummary, summarizeSetups } from './summary.js';

export interface Gates {
  /** From 0 to 100. */
  minScore?: number | undefined;
  /** A function chooses the baseline after the run has ended. It returns null if no run will do. */
  baseline?: Side | ((tonight: Night) => Side | null) | undefined;
  /** By setup, the falls of earlier nights that are neither mended nor accepted. */
  falls?: ReadonlyMap<string, Fall> | undefined;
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

interface Drop extends Omit<GateResult, 'gate'>, Pick<GateEntry, 'change'> {
  name: string;
}

const unjudgedDrop = (name: string): Drop => ({
  name,
  change: null,
  status: 'unjudged',
  message: `${name} has no judged, unchanged task in common with the baseline.`,
});

function dropOf(name: string, change: NonNullable<Drop['change']>, isMissed: boolean, why: string): Drop {
  const [before, now] = [change.before, change.now].map((rate) => `${Math.round(rate * 100)}%`);
  const message = `${name} went from ${before} to ${now} accepted on ${plural(change.tasks, 'task')}${why}.`;
  return { name, change, status: isMissed ? 'missed' : 'passed', message };
}

function judgeDrop(name: string, { verdict, acceptance, tasks, differing, pValue }: Contrast): Drop {
  if (acceptance === null) return unjudgedDrop(name);
  const change = { before: acceptance.b, now: acceptance.a, tasks };
  const p = `p = ${Number(pValue.toPrecision(2))}`;
  if (verdict === 'b') return dropOf(name, change, true, `, a significant drop (${p})`);
  const why = differing < FEWEST_DIFFERING ? `under ${FEWEST_DIFFERING} tasks differ` : p;
  return dropOf(name, change, false, acceptance.a >= acceptance.b ? '' : `, which could be chance (${why})`);
}

function judgeRacedDrop({ name, change, fall }: GateRace, margin: number): Drop {
  if (change === null) return unjudgedDrop(name);
  const words = {
    found: ', a significant drop',
    'ruled-out': `, which rules out a drop of ${plural(margin, 'point')}`,
    unknown: change.now >= change.before ? '' : ', which could be chance',
  };
  return dropOf(name, change, fall === 'found', words[fall]);
}

/** A red gate turns green only on this share of the tasks that it fell on, so a spot check cannot clear it. */
const ENOUGH_TO_MEND = 0.8;

/** With few tasks, a fall that is still there is often not significant. So the rate itself must be back. */
function whileRed(drop: Drop, fall: Fall | undefined, margin: number, isRuledOut: boolean): Drop {
  if (fall === undefined || isRuledOut) return drop;
  const { before = 0, now = 0, tasks = 0 } = drop.change ?? {};
  const isDown = drop.status === 'missed' || before - now > margin / 100 + SLACK;
  if (!isDown && tasks >= ENOUGH_TO_MEND * fall.tasks) return drop;
  const until = `until it is back within ${plural(margin, 'point')} on about ${plural(fall.tasks, 'task')}`;
  return {
    ...drop,
    status: isDown ? 'missed' : 'unjudged',
    message: `${drop.message} It is red since ${fall.since}, ${until}.`,
  };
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

export interface Judgement {
  results: GateResult[];
  warnings: string[];
  /** For gate.json. Empty if the run has no baseline. */
  entries: GateEntry[];
}

function judgeBaseline(bundle: Bundle, { baseline, falls = new Map() }: Gates): Judgement {
  const [{ run }, tonight, margin] = [bundle, wholeRun(bundle), marginOf(bundle.run)];
  const raced = run.race?.baseline;
  const earlier = raced ? null : typeof baseline === 'function' ? baseline(tonight) : baseline;
  const comparison = earlier ? compareSides([tonight], earlier, ['this run', 'the baseline']) : null;
  const races = raced ? playGate(bundle, evidenceOf(bundle), raced) : [];
  const lone = comparison?.a.setups.length === 1 ? comparison.a.setups.join() : null;
  const found = [
    ...races
      .filter(({ name }) => raced?.some((one) => setupName(one) === name))
      .map((race) => judgeRacedDrop(race, margin)),
    ...(comparison?.setups.map((one) => judgeDrop(one.setup, one)) ?? []),
    // Small drops in several setups can be significant only together.
    ...(comparison ? [judgeDrop(lone ?? 'The run as a whole', comparison)] : []),
  ];
  const names = setupsOf([tonight]);
  const unseen = names.filter((name) => falls.has(name) && !found.some((drop) => drop.name === name));
  const ruledOut = races.flatMap(({ name, fall }) => (fall === 'ruled-out' ? name : []));
  const drops = [...found, ...unseen.map(unjudgedDrop)].map((drop) =>
    whileRed(drop, falls.get(drop.name), margin, ruledOut.includes(drop.name)),
  );
  const isMissedTogether = drops.every(({ name, status }) => names.includes(name) === (status !== 'missed'));
  const entries = drops.flatMap(({ name, status, change }): GateEntry[] => {
    if (!names.includes(name)) return [];
    const hasFallen =
      change !== null &&
      (status === 'missed' || (isMissedTogether && lone === null && !raced && change.now < change.before));
    const nights = earlier?.filter((night) => lone !== null || setupsOf([night]).includes(name));
    const runs = nights?.map((night) => night.run.id) ?? raced?.find((one) => setupName(one) === name)?.runs ?? [];
    const fresh = hasFallen ? { since: run.id, tasks: change.tasks, baseline: runs } : null;
    return [{ setup: name, change, fall: (status === 'passed' ? null : falls.get(name)) ?? fresh }];
  });
  const none = 'No earlier run has a judged trial of these setups on these tasks, unchanged.';
  return {
    results: (drops.length > 0 ? drops : [{ status: 'unjudged' as const, message: none }]).map(
      ({ status, message }) => ({ gate: 'baseline', status, message }),
    ),
    warnings: comparison?.warnings.filter((warning) => warning !== STOPPED_EARLY) ?? [],
    entries,
  };
}

/** A race that was held to a baseline has it stored, and needs none in `gates`. */
export function judgeGates(bundle: Bundle, gates: Gates): Judgement {
  const { minScore } = gates;
  const hasBaseline = (gates.baseline ?? bundle.run.race?.baseline) !== undefined;
  const results: GateResult[] = [];
  const [mixed] = mixedModels(bundle);
  if (mixed) {
    if (minScore !== undefined) results.push({ gate: 'min-score', status: 'unjudged', message: mixed });
    if (hasBaseline) results.push({ gate: 'baseline', status: 'unjudged', message: mixed });
    return { results, warnings: [], entries: [] };
  }
  if (minScore !== undefined) {
    const setups = summarizeSetups(bundle);
    for (const setup of setups) results.push({ gate: 'min-score', ...judgeScore(setup, minScore) });
    if (setups.length === 0) results.push({ gate: 'min-score', status: 'unjudged', message: 'The run has no trials.' });
  }
  const judged = hasBaseline ? judgeBaseline(bundle, gates) : { results: [], warnings: [], entries: [] };
  return { ...judged, results: [...results, ...judged.results] };
}

/** An interruption comes first, then a miss, which stands even in an incomplete run, and then missing work. */
export function exitCodeAfter(runExitCode: number, results: readonly GateResult[]): number {
  if (runExitCode === EXIT.interrupted) return runExitCode;
  if (results.some(({ status }) => status === 'missed')) return EXIT.gateMissed;
  return results.some(({ status }) => status === 'unjudged') ? EXIT.incomplete : runExitCode;
}
