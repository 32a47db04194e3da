import assert from 'node:assert/strict';
import { openEngine } from '../dist/sandbox/engines.js';
import { REPORT, SOLVE, TRIVIAL_TASK, assertFullMarks, inFolder, measureIn, shellAgent } from './measure.mjs';
import { Unavailable } from './rounds.mjs';

/** @type {(name: string) => Promise<import('../dist/sandbox/engine.js').Engine>} */
export const needEngine = (name) =>
  openEngine(name).catch((error) => {
    throw new Unavailable(error.message.replace(/\s*\n\s*/g, ' '));
  });

/**
 * Builds it if need be, as a run would.
 * @type {() => Promise<string>}
 */
export async function defaultImageOnDocker() {
  const engine = await needEngine('docker');
  return (await engine.image(undefined, console.error)).name;
}

/**
 * The whole command's time for a batch of trivial trials, divided by their number.
 * @type {(engine: string, trials: number) => Promise<number>}
 */
export async function msPerTrial(engine, trials) {
  await needEngine(engine);
  return inFolder(TRIVIAL_TASK, async (dir) => {
    const config = shellAgent(`${SOLVE}; ${REPORT}`, { repeat: trials, concurrency: 1 });
    const run = await measureIn(dir, ['run', '--sandbox', engine], config);
    assertFullMarks(run, trials);
    assert.equal(run.trials[0].engine, engine);
    return (run.seconds * 1000) / trials;
  });
}
