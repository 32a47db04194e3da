// Simulated nights, on the scheduler's own code. The outcomes are made up.
import { simulator } from '../../bench/simulated-night.mjs';
import { groupsOfRace } from '../../src/batch/race-rounds.js';
import { raceAfter, storedBaseline } from '../../src/stats/earlier-trials.js';
import { seededRandom } from './bundles.js';

export const simulate = simulator({ groupsOfRace, raceAfter, storedBaseline });

/** One fixed outcome for each setup on each task. `chanceOf` gets the setup's place, and a number that is the task's own. */
export function world(seed, setups, tasks, chanceOf) {
  const random = seededRandom(seed);
  const models = Array.from({ length: setups }, (_, at) => `m${at}`);
  const kinds = Array.from({ length: tasks }, random);
  const table = new Map(models.map((model, at) => [model, kinds.map((kind) => random() < chanceOf(at, kind))]));
  return { models, tasks, seed, solves: (model, task) => table.get(model)[task] };
}
