// npm run bench [-- demo|floods|scale|viewer|audit ...] [--sandbox ENGINE]. Memory is the peak of the trialbox process alone.
import { parseArgs } from 'node:util';
import { measure } from './measure.mjs';
import { measureViewer } from './viewer.mjs';

const { values, positionals } = parseArgs({
  options: { sandbox: { type: 'string', default: 'bubblewrap' } },
  allowPositionals: true,
});
const on = ['--sandbox', values.sandbox];
const SOLVE = 'echo 42 > answer.txt';

/** @type {(script: string, settings?: object) => ReturnType<typeof measure>} */
const runAgent = (script, settings = {}) =>
  measure(['run', ...on], { agents: { mine: { command: ['sh', '-c', script] } }, ...settings });
/** @type {(value: number) => number} */
const rounded = (value) => Number(value.toFixed(2));

/** @type {Record<string, () => object[] | Promise<object[]>>} */
const BENCHES = {
  demo() {
    // The first run fills the caches.
    const [, ...runs] = [0, 1, 2, 3].map(() => measure(['demo', ...on]));
    return runs.map(({ seconds, peakMB }) => ({ seconds: rounded(seconds), peakMB: Math.round(peakMB) }));
  },

  floods() {
    const runs = {
      quiet: runAgent(SOLVE),
      '1 GB of output': runAgent(`${SOLVE}; yes | head -c 1000000000`, { caps: { output: '2GiB' } }),
      'one endless line': runAgent('tr "\\0" x < /dev/zero'),
      'a 15 MB patch': runAgent(`${SOLVE}; seq 1800000 > numbers`),
      'a 100 MB file': runAgent(`${SOLVE}; head -c 100000000 /dev/urandom > noise`),
      '100,000 files': runAgent(`${SOLVE}; seq 100000 | xargs touch`),
    };
    return Object.entries(runs).map(([agent, { trials, peakMB }]) => ({
      agent,
      outcome: trials[0]?.outcome,
      peakMB: Math.round(peakMB),
      'x quiet': rounded(peakMB / runs.quiet.peakMB),
    }));
  },

  scale() {
    runAgent(SOLVE);
    const [small, large] = [100, 1000].map((repeat) => runAgent(SOLVE, { repeat }));
    return [small, large].map(({ trials, seconds, peakMB }) => ({
      trials: trials.length,
      faults: trials.filter(({ outcome, attempt }) => outcome !== 'accepted' || attempt > 1).length,
      seconds: rounded(seconds),
      'time a trial, x the first': rounded(seconds / trials.length / (small.seconds / small.trials.length)),
      peakMB: Math.round(peakMB),
      'memory, x the first': rounded(peakMB / small.peakMB),
    }));
  },

  viewer: measureViewer,

  audit() {
    // Each has a fresh seed, so no task's baseline is cached.
    const { seconds, peakMB, document } = measure(['audit', '--mock', ...on]);
    const failed = document.inspections.filter(({ status }) => status !== 'pass');
    const trials = new Set(
      document.inspections.flatMap(({ evidence }) => evidence.flatMap(({ trial }) => trial ?? [])),
    );
    console.log(failed.map(({ id, status }) => `${id} ${status}`).join(', '));
    return [
      {
        trials: trials.size,
        grade: document.grade,
        'not passed': failed.length,
        seconds: Math.round(seconds),
        peakMB: Math.round(peakMB),
      },
    ];
  },
};

for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHES)) {
  if (!Object.hasOwn(BENCHES, name)) throw new Error(`Choose from: ${Object.keys(BENCHES).join(', ')}.`);
  console.log(`${name}, on ${values.sandbox}`);
  console.table(await BENCHES[name]());
}
