// A night with made-up outcomes and a made-up clock, run by the product's own scheduler. No agent is started.
import { readFileSync } from 'node:fs';

const FIXTURE = new URL('../tests/fixtures/bundles/format-1/', import.meta.url);
const RUN = JSON.parse(readFileSync(new URL('run.json', FIXTURE), 'utf8'));
const TRIAL = JSON.parse(readFileSync(new URL('trials/answer__builtin__scripted__1/trial.json', FIXTURE), 'utf8'));

/**
 * @typedef {object} Night
 * @property {string[]} models Each is one setup.
 * @property {number} tasks
 * @property {(model: string, task: number) => boolean} solves Called once a trial.
 * @property {number} seed
 * @property {number} [repeat]
 * @property {boolean} [isRace] If false, every trial is run.
 * @property {object[]} [earlier] What earlier calls returned, newest first.
 * @property {object} [baseline] One of those, for a gate.
 * @property {number} [trialMs]
 * @property {number} [loadMs]
 * @property {number} [deadline] From the night's start.
 * @property {number} [killAfter] The scheduler loses its memory each time that it has run this many trials.
 */

/**
 * `product` has `groupsOfRace`, `raceAfter` and `storedBaseline`, from the sources or from the build.
 * @returns {(night: Night) => { run: object, trials: object[], plan: object[], loads: number, ms: number }}
 */
export const simulator =
  ({ groupsOfRace, raceAfter, storedBaseline }) =>
  ({ models, tasks, solves, seed, repeat = 1, isRace = true, earlier = [], baseline, ...pace }) => {
    const { trialMs = 180_000, loadMs = 30_000, deadline = null, killAfter = Infinity } = pace;
    const ids = Array.from({ length: tasks }, (_, at) => `t${at}`);
    const plan = Array.from({ length: repeat }, (_, at) => at + 1).flatMap((repetition) =>
      ids.flatMap((task) =>
        models.map((model) => ({ id: `${task}__${model}__${repetition}`, task, agent: 'builtin', model, repetition })),
      ),
    );
    const run = {
      ...RUN,
      id: `night-${earlier.length}`,
      config: { repeat, retries: 0 },
      seed,
      plan,
      tasks: ids.map((id) => ({ ...RUN.tasks[0], id })),
      models: models.map((key) => ({ ...RUN.models[0], key })),
    };
    const night = { runDir: '', run, plan, trials: [], loads: 0, ms: 0 };
    const runTrial = ({ id, task, agent, model, repetition }) => {
      const outcome = solves(model, Number(task.slice(1))) ? 'accepted' : 'rejected';
      const { timing, engine, flags } = TRIAL;
      const rest = { timing, engine, flags, startedAt: run.id, attempt: 1, agentMs: trialMs, gpu: null };
      night.trials.push({ id, task, agent, model, repetition, outcome, ...rest });
      night.ms += trialMs;
    };
    if (!isRace) {
      plan.forEach(runTrial);
      return night;
    }
    run.race = baseline
      ? { seed, earlier: [], alikeTasks: [], baseline: storedBaseline(night, [baseline]) }
      : raceAfter(earlier, night, () => undefined);
    const session = () => {
      const options = { read: () => night, clock: () => night.ms, deadline, fewest: 3, retries: [] };
      const groups = groupsOfRace({ ...options, isRunnable: () => true, taken: () => new Map(), onStatus() {} });
      let [loaded, ran] = [null, 0];
      for (const { model, trials, onLoaded } of groups) {
        if (model !== loaded) [loaded, night.loads, night.ms] = [model, night.loads + 1, night.ms + loadMs];
        onLoaded();
        for (const trial of trials) {
          if (ran++ === killAfter) return 'killed';
          runTrial(trial);
        }
      }
      return 'ended';
    };
    while (session() === 'killed');
    return night;
  };
