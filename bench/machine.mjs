import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { MAIN, timed } from './measure.mjs';

/** @type {() => Promise<string>} */
export async function describeMachine() {
  const versions = await Promise.allSettled([
    timed(process.execPath, [MAIN, '--version']).then(({ stdout }) => `trialbox ${stdout}`),
    `Node ${process.versions.node}`,
    timed('git', ['--version']).then(({ stdout }) => stdout.replace(' version', '')),
  ]);
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [
    `${hardware}, Linux ${release()}, load ${loadavg()[0].toFixed(1)} at the start`,
    versions.flatMap(({ value }) => value ?? []).join(', '),
  ].join('\n');
}
