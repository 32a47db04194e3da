import { rounded } from '../findings.mjs';
import { SOLVE, measure, shellAgent } from '../measure.mjs';

/** @type {import('../main.mjs').Row} */
export async function floods({ sandbox }) {
  const runAgent = (script, settings) => measure(['run', '--sandbox', sandbox], shellAgent(script, settings));
  const runs = {
    quiet: await runAgent(SOLVE),
    '1 GB of output': await runAgent(`${SOLVE}; yes | head -c 1000000000`, { caps: { output: '2GiB' } }),
    'one endless line': await runAgent('tr "\\0" x < /dev/zero'),
    'a 15 MB patch': await runAgent(`${SOLVE}; seq 1800000 > numbers`),
    'a 100 MB file': await runAgent(`${SOLVE}; head -c 100000000 /dev/urandom > noise`),
    '100,000 files': await runAgent(`${SOLVE}; seq 100000 | xargs touch`),
  };
  return Object.entries(runs).map(([agent, { trials, peakMB }]) => ({
    agent,
    outcome: trials[0]?.outcome,
    peakMB: Math.round(peakMB),
    'x quiet': rounded(peakMB / runs.quiet.peakMB),
  }));
}
