// Each setup's acceptance from run to run, and whether its latest change is more than chance.
import path from 'node:path';
import type { Bundle } from '../bundle/reader.js';
import { mean } from '../common/numbers.js';
import { plural } from '../common/text.js';
import { formatPoints } from '../report/answer-wording.js';
import { unitKeys } from '../stats/evidence.js';
import { setupDigest } from '../stats/setup-identity.js';
import { FEWEST_DIFFERING, signFlipTest } from '../stats/sign-flip.js';
import { groupBy, rateOf, tallyByTask } from '../stats/statistics.js';
import { setupName } from '../stats/setup-name.js';
import type { ListedRun, TrendPoint, ShownSetup, Trend } from './documents.js';

/** A run with a smaller share of the tasks of the one before is no measure of the setup. */
const ENOUGH_OF_THE_TASKS = 0.8;

/** One setup in one run. It is kept for every run, so it holds no record of a trial. */
export interface Measurement {
  run: string;
  createdAt: string;
  setup: ShownSetup;
  /** Equal for runs of the very same agent and model. */
  digest: string;
  /** By each task's id and digest. */
  rates: Map<string, { unit: string; rate: number }>;
}

/** An audit gives none, and nor does a run that a reviewer has excluded. */
export function measurementsOf(bundle: Bundle, { setups, audit, decision, createdAt }: ListedRun): Measurement[] {
  if (audit || decision === 'exclude') return [];
  const { tasks } = bundle.run;
  const [unitOf, digests] = [unitKeys(tasks), new Map(tasks.map(({ id, digest }) => [id, digest]))];
  const trials = groupBy(bundle.trials, setupName);
  return setups
    .filter(({ counted }) => counted > 0)
    .map((setup) => ({
      run: path.basename(bundle.runDir),
      createdAt,
      setup,
      digest: setupDigest(bundle, setup),
      rates: new Map(
        [...tallyByTask(trials.get(setup.name) ?? [])].map(([task, tally]) => [
          `${task} ${digests.get(task)}`,
          { unit: unitOf(task), rate: rateOf(tally) },
        ]),
      ),
    }));
}

const sharedTasks = (a: Measurement, b: Measurement): number =>
  [...a.rates.keys()].filter((task) => b.rates.has(task)).length;

/** Why `night` cannot take the place of `before` as the measure of its setup. */
function caveatOf(night: Measurement, before: Measurement | undefined): string | null {
  const { setup, rates } = night;
  if (setup.unfinished > 0) return 'Not complete';
  if (setup.partial) return 'A race ran it on only some tasks';
  if (before === undefined || rates.size >= ENOUGH_OF_THE_TASKS * before.rates.size) return null;
  const isNewSet = rates.size - sharedTasks(night, before) >= FEWEST_DIFFERING;
  return isNewSet ? null : `Only ${plural(rates.size, 'task')}, where the run before had ${before.rates.size}`;
}

function changeOf(night: Measurement, before: Measurement | undefined): string | null {
  if (before === undefined || before.digest === night.digest) return null;
  const [was, is] = [before, night].map(({ setup }) => setup.served ?? setup.model);
  return was !== is ? `The model was ${was}, and is now ${is}` : 'The agent, the model or their settings changed';
}

/** By the paired test of `compare`, on the tasks that both runs had. */
function comparisonOf(night: Measurement, before: Measurement): Trend['comparison'] {
  const pairs = [...night.rates].flatMap(([task, { unit, rate }]) => {
    const earlier = before.rates.get(task);
    return earlier ? [{ unit, difference: rate - earlier.rate }] : [];
  });
  const units = [...groupBy(pairs, ({ unit }) => unit).values()];
  const differences = units.map((unit) => mean(unit.map(({ difference }) => difference)));
  if (units.length === 0) return { direction: null, text: 'It shares no task with the run before.' };
  const [change, { verdict, differing }] = [mean(differences), signFlipTest(differences)];
  const basis = `the run before, on ${plural(units.length, 'shared task')}`;
  if (Math.round(change * 100) === 0) return { direction: null, text: `Level with ${basis}.` };
  const finding =
    verdict !== 'undecided'
      ? 'more than chance'
      : differing < FEWEST_DIFFERING
        ? 'too few tasks differ to rule out chance'
        : 'that could be chance';
  // The test does not allow for a run that stops on its results.
  const race = [night, before].some(({ setup }) => setup.skipped) ? ', though a race stops early' : '';
  return {
    direction: verdict === 'undecided' ? null : verdict === 'a' ? 'up' : 'down',
    text: `${formatPoints(change)} ${change > 0 ? 'above' : 'below'} ${basis}: ${finding}${race}.`,
  };
}

function trendOf(name: string, measurements: readonly Measurement[]): Trend {
  const comparable: Measurement[] = [];
  const nights = measurements.map((night, at): TrendPoint => {
    const before = comparable.at(-1);
    const caveat = caveatOf(night, before);
    if (caveat === null) comparable.push(night);
    const isAlike =
      before?.digest === night.digest &&
      sharedTasks(night, before) >= ENOUGH_OF_THE_TASKS * Math.max(night.rates.size, before.rates.size);
    const { run, createdAt, setup } = night;
    const { accepted, counted, acceptance, acceptanceInterval, served } = setup;
    return {
      ...{ run, createdAt, accepted, counted, acceptance, acceptanceInterval, served, caveat },
      change: changeOf(night, measurements[at - 1]),
      continues: caveat === null && isAlike,
    };
  });
  const [latest, before] = [comparable.at(-1), comparable.at(-2)];
  return { name, nights, comparison: latest && before ? comparisonOf(latest, before) : null };
}

/** The setups of the newest run come first. */
export function trendsOf(measurements: readonly Measurement[]): Trend[] {
  const newestFirst = measurements.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));
  return [...groupBy(newestFirst, ({ setup }) => setup.name)].map(([name, own]) => trendOf(name, own.reverse()));
}
