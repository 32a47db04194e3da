import { rounded } from '../findings.mjs';
import { SOLVE, measure, shellAgent } from '../measure.mjs';

/** @type {import('../main.mjs').Row} */
export async function scale({ sandbox }) {
  const runBatch = (repeat) => measure(['run', '--sandbox', sandbox], shellAgent(SOLVE, { repeat }));
  await runBatch(1);
  const [small, large] = [await runBatch(100), await runBatch(1000)];
  return [small, large].map(({ trials, seconds, peakMB }) => ({
    trials: trials.length,
    faults: trials.filter(({ outcome, attempt }) => outcome !== 'accepted' || attempt > 1).length,
    seconds: rounded(seconds),
    'time a trial, x the first': rounded(seconds / trials.length / (small.seconds / small.trials.length)),
    peakMB: Math.round(peakMB),
    'memory, x the first': rounded(peakMB / small.peakMB),
  }));
}
