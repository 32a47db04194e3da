// Which trials of earlier runs still hold for a new one.
import { standingDecisions } from '../bundle/decisions.js';
import { isCounted } from '../bundle/outcome.js';
import type { RaceRecord, StoredSetup } from '../bundle/race-schema.js';
import { readBundle } from '../bundle/reader.js';
import { isImported } from '../bundle/sharing/documents.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { answerOf } from './answer.js';
import { conditionChange } from './compare-warnings.js';
import { resultsOf } from './evidence.js';
import { earlierNights } from './latest-baseline.js';
import { servingChange, setupChange } from './setup-identity.js';
import { type Setup, setupName, setupOf } from './setup-name.js';
import { type Night, type Side, setupsOf, tasksOf } from './side.js';
import { groupBy } from './statistics.js';

/** Once this many runs have a task in common with the new one, no older one is read. */
const MOST_NIGHTS = 60;

/** With only its counted trials of tasks that are the same tonight. */
function onSameTasks(night: Night, tonight: Night): Night {
  const [before, now] = [tasksOf([night]), tasksOf([tonight])];
  const holds = ({ task, outcome }: TrialRecord): boolean =>
    isCounted(outcome) && now.has(task) && now.get(task) === before.get(task);
  return { ...night, trials: night.trials.filter(holds) };
}

function storedSetup(setup: Setup, nights: Side): StoredSetup[] {
  // A merged run holds copies of its shards' trials.
  const trials = new Map(nights.flatMap((night) => night.trials.map((one) => [`${one.id} ${one.startedAt}`, one])));
  const runs = nights.filter((night) => night.trials.length > 0).map(({ run }) => run.id);
  return runs.length === 0 ? [] : [{ ...setupOf(setup), runs, results: [...resultsOf([...trials.values()]).values()] }];
}

const only = (night: Night, name: string): Night => ({
  ...night,
  plan: night.plan.filter((trial) => setupName(trial) === name),
  trials: night.trials.filter((trial) => setupName(trial) === name),
});

const setupsIn = ({ plan }: Night): Setup[] => [...new Map(plan.map((one) => [setupName(one), one])).values()];

/** What each setup is held to. A lone setup may be held to a lone one of another name. */
export function storedBaseline(tonight: Night, baseline: Side): StoredSetup[] {
  const [setups, known] = [setupsIn(tonight), setupsOf(baseline)];
  const lone = setups.length === 1 && known.length === 1 ? known[0] : undefined;
  return setups.flatMap((setup) =>
    storedSetup(
      setup,
      baseline.map((night) => only(onSameTasks(night, tonight), lone ?? setupName(setup))),
    ),
  );
}

/** Newest first. Someone else's run is no evidence here, and nor is one that a reviewer has turned down. */
export function usableNights(runsDir: string, tonight: Night): Night[] {
  const nights: Night[] = [];
  for (const whole of earlierNights(runsDir, null, undefined)) {
    const { decision = 'accept' } = standingDecisions(whole.decisions ?? []).get(null) ?? {};
    const night = onSameTasks(whole, tonight);
    if (decision !== 'accept' || isImported(night.runDir) || night.trials.length === 0) continue;
    if (nights.push(night) === MOST_NIGHTS) break;
  }
  return nights;
}

/** `before` has the trials of one setup. */
function changeSince(before: Night, tonight: Night): string | null {
  const models = before.plan.slice(0, 1).flatMap(({ model }) => model ?? []);
  return (
    conditionChange(before, tonight) ??
    setupChange(before, tonight, before.plan, before.plan) ??
    models.map((key) => servingChange(before, tonight, key)).find(Boolean) ??
    null
  );
}

/**
 * The other setups that the newest answer did not find beaten, or else its runner-up. The leader alone would be
 * flattered, since it was chosen for these very results.
 */
function champions(nights: Side, tonight: Night): Setup[] {
  const isOther = (setup: Setup): boolean => !setupsOf([tonight]).includes(setupName(setup));
  let alone: Setup[] = [];
  for (const { runDir } of nights) {
    const { setups, leads } = answerOf(readBundle(runDir));
    const [unbeaten, beaten] = [setups.filter(isOther), leads.filter(isOther)];
    if (leads.length > 0 && unbeaten.length > 0) return unbeaten;
    if (leads.length > 0) return beaten.toSorted((a, b) => (a.difference ?? 1) - (b.difference ?? 1)).slice(0, 1);
    // A setup that ran alone has won nothing, and is taken only if no other has.
    if (alone.length === 0) alone = unbeaten;
  }
  return alone;
}

/** Each champion gets only the trials of the nights on which it was the same as on its newest. */
function storedChampions(nights: Side, tonight: Night): StoredSetup[] {
  const alike = nights.filter((night) => conditionChange(night, tonight) === null);
  return champions(alike, tonight).flatMap((setup) => {
    const tried = alike.map((one) => only(one, setupName(setup))).filter(({ trials }) => trials.length > 0);
    return storedSetup(
      setup,
      tried.filter((one) => changeSince(one, tried[0] ?? one) === null),
    );
  });
}

function alikeTasks(nights: Side): string[] {
  const byTask = groupBy(
    nights.flatMap(({ trials }) => trials),
    ({ task }) => task,
  );
  const isAlike = (trials: readonly TrialRecord[]): boolean =>
    new Set(trials.map(setupName)).size >= 2 && new Set(trials.map(({ outcome }) => outcome === 'accepted')).size === 1;
  return [...byTask].flatMap(([task, trials]) => (isAlike(trials) ? task : []));
}

/** `nights` are from `usableNights`. `tonight` has no trial yet, and what its servers say of their models. */
export function raceAfter(nights: Side, tonight: Night, onUnused: (setup: string, why: string) => void): RaceRecord {
  const own = setupsIn(tonight);
  const earlier = own.flatMap((setup) => {
    const tried = nights.map((night) => only(night, setupName(setup))).filter(({ trials }) => trials.length > 0);
    const changes = tried.map((night) => changeSince(night, tonight));
    if (changes[0] && changes.every(Boolean)) onUnused(setupName(setup), changes[0]);
    return storedSetup(
      setup,
      tried.filter((_, at) => changes[at] === null),
    );
  });
  // A lone setup has nobody else to race.
  if (own.length === 1) earlier.push(...storedChampions(nights, tonight));
  const newest = nights.find(({ run }) => earlier.some(({ runs }) => runs.includes(run.id)))?.run ?? tonight.run;
  return { seed: newest.race?.seed ?? newest.seed, earlier, alikeTasks: alikeTasks(nights) };
}
