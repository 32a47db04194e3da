// One side of a comparison: a run, some of its setups, or several nights pooled.
import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { RUN_FILES } from '../bundle/layout.js';
import { type Bundle, findRun, readBundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import { suggest } from '../common/text.js';
import { shareOf } from '../bundle/shards.js';
import { raceStateOf } from './race-state.js';
import { mixedModels, setupChange } from './setup-identity.js';
import { setupName } from './setup-name.js';

/** A run, with its plan and its trials narrowed to the chosen setups. */
export interface Night extends Pick<Bundle, 'runDir' | 'run' | 'trials' | 'decisions'> {
  plan: PlannedTrial[];
  /** The ids of the trials that a race did not need. */
  skipped?: ReadonlySet<string> | undefined;
}

export type Side = readonly Night[];

export const wholeRun = (bundle: Bundle): Night => ({
  ...bundle,
  plan: shareOf(bundle.run.plan, bundle.run.shard),
  skipped: raceStateOf(bundle)?.skipped,
});

export const setupsOf = (side: Side): string[] => [...new Set(side.flatMap(({ plan }) => plan.map(setupName)))].sort();

export function narrow(side: Side, isWanted: (trial: PlannedTrial) => boolean): Side {
  return side
    .map((night) => ({ ...night, plan: night.plan.filter(isWanted), trials: night.trials.filter(isWanted) }))
    .filter(({ plan }) => plan.length > 0);
}

/** The digest of each planned task, by id. */
export function tasksOf(side: Side): Map<string, string> {
  return new Map(side.flatMap((night) => plannedTasks(night).map(({ id, digest }) => [id, digest])));
}

function plannedTasks({ run, plan }: Night): Night['run']['tasks'] {
  const planned = new Set(plan.map(({ task }) => task));
  return run.tasks.filter(({ id }) => planned.has(id));
}

/** Such as `the task t1 has another digest`. Null if the two nights ran the same things, as far as they overlap. */
function differenceOf(a: Night, b: Night): string | null {
  const digests = tasksOf([a]);
  const edited = plannedTasks(b).find(({ id, digest }) => (digests.get(id) ?? digest) !== digest);
  return edited ? `the task ${edited.id} has another digest` : setupChange(a, b, a.plan, b.plan);
}

function assertPoolable(side: Side): void {
  const trials = new Set<string>();
  for (const [at, night] of side.entries()) {
    const dir = realpathSync(night.runDir);
    for (const key of night.plan.map(({ id }) => path.join(dir, id))) {
      if (trials.has(key)) throw new InputError(`The run ${night.run.id} is pooled with itself.`, 'Name it once.');
      trials.add(key);
    }
    const [mixed] = mixedModels(night);
    if (mixed) throw new InputError(mixed, 'Run it again, or pick a setup with another model: RUN:AGENT/MODEL.');
    for (const earlier of side.slice(0, at)) {
      const difference = differenceOf(earlier, night);
      if (difference === null) continue;
      throw new InputError(
        `The runs ${earlier.run.id} and ${night.run.id} cannot be pooled: ${difference}.`,
        'Pool only nights that ran the same thing, or put these on opposite sides.',
      );
    }
  }
}

/** `setup` is `AGENT`, for all its models, or `AGENT/MODEL`. */
export const isOfSetup = (trial: PlannedTrial, setup: string): boolean =>
  trial.agent === setup || setupName(trial) === setup;

function readNight(runDir: string, setup: string | undefined): Side {
  const whole = wholeRun(readBundle(runDir));
  if (setup === undefined) return [whole];
  const chosen = narrow([whole], (trial) => isOfSetup(trial, setup));
  if (chosen.length > 0) return chosen;
  throw new InputError(`The run ${whole.run.id} has no setup "${setup}".`, suggest(setup, setupsOf([whole])));
}

/** A folder's name may hold a comma or a colon. */
const isRunFolder = (name: string): boolean => existsSync(path.join(name, RUN_FILES.run));

function splitSetup(text: string): [run: string, setup?: string] {
  const colon = text.lastIndexOf(':');
  return colon < 0 || isRunFolder(text) ? [text] : [text.slice(0, colon), text.slice(colon + 1)];
}

/** Reads `RUN[:AGENT[/MODEL]]`, or a list of those with commas. A setup after the last run applies to all. */
export function readSide(
  text: string,
  runsDir: string,
  locate: (name: string) => string = (name) => findRun(runsDir, name),
): Side {
  const [runs, lastSetup] = splitSetup(text);
  const side = (isRunFolder(runs) ? [runs] : runs.split(',')).flatMap((part) => {
    const [name, setup = lastSetup] = splitSetup(part);
    if (name === '') throw new InputError(`"${text}" lacks the name of a run.`, 'Give RUN or RUN:AGENT[/MODEL].');
    return readNight(locate(name), setup);
  });
  assertPoolable(side);
  return side;
}
