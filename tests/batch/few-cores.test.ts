// A made-up host with a fake clock. few-cores.full.test.ts has a real one.
import fc from 'fast-check';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Cores } from '../../src/batch/cores.js';
import { coresIn, idleMsIn } from '../../src/batch/spare-cores.js';
import { Turns } from '../../src/batch/turns.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const STEP_MS = 10;

/** Each agent is a list of seconds, and `B` is one in which it keeps a core busy. A verifier takes a core for 2 s. */
async function night(agents, { cores: count = 1, concurrency = 1, hasLocalModel = false } = {}) {
  const seen = { busy: 0, atWork: 0, verifying: 0, idleMs: 0, stolenMs: 0, gapMs: 0, stopped: 0, verified: 0 };
  let unstarted = agents.length;
  const clock = setInterval(() => {
    seen.idleMs += STEP_MS * Math.max(0, count - seen.busy - seen.verifying);
    if (seen.busy > 0 && seen.verifying > 0 && seen.busy + seen.verifying > count) seen.stolenMs += STEP_MS;
    if (seen.atWork === 0 && unstarted > 0) seen.gapMs += STEP_MS;
  }, STEP_MS);
  const cores = new Cores({ idleMs: () => seen.idleMs, commandsAtOnce: count, hasLocalModel });
  const turns = new Turns(concurrency);
  const verify = async (yielded) => {
    seen.verifying++;
    await Promise.race([wait(2000), new Promise((resolve) => yielded.addEventListener('abort', resolve))]);
    seen.verifying--;
    seen[yielded.aborted ? 'stopped' : 'verified']++;
    yielded.throwIfAborted();
  };
  const trial = async (seconds) => {
    const [ticket, share] = [turns.take(), cores.join()];
    await share.awaitRoom();
    share.rest();
    await ticket.wait();
    let isBusy = false;
    let cpuMs = 0;
    const endAgent = await share.startAgent(async () => ({ cpuMs, isRunnable: isBusy }));
    [unstarted, seen.atWork] = [unstarted - 1, seen.atWork + 1];
    for (const second of seconds) {
      isBusy = second === 'B' && !hasLocalModel;
      seen.busy += Number(second === 'B');
      for (let step = 0; step < 20; step++) await wait(50).then(() => (cpuMs += 50 * Number(isBusy)));
      seen.busy -= Number(second === 'B');
    }
    seen.atWork--;
    endAgent();
    ticket.end();
    await share.attempt(verify);
    share.leave();
  };
  const queue = agents.values();
  const worker = async () => {
    for (const seconds of queue) await trial(seconds);
  };
  const all = Promise.all(Array.from({ length: concurrency + 2 }, worker)).then(() => clearInterval(clock));
  await vi.advanceTimersByTimeAsync(120_000);
  expect(seen.verified).toBe(agents.length);
  await all;
  return seen;
}

it('takes nothing from busy agents on one core', async () => {
  expect(await night(['BBB', 'BBB', 'BBB', 'BBB'])).toMatchObject({ stolenMs: 0, stopped: 0 });
});

it('takes nothing from a model that runs on that core', async () => {
  expect(await night(['BBB', 'BBB', 'BBB'], { hasLocalModel: true })).toMatchObject({ stolenMs: 0, stopped: 0 });
});

it('keeps no agent waiting if agents wait for their model, or if there are cores to spare', async () => {
  expect(await night(['...', '...', '...', '...'])).toMatchObject({ gapMs: 0, stopped: 0 });
  expect(await night(['BBB', 'BBB', 'BBB', 'BBB'], { cores: 4 })).toMatchObject({ gapMs: 0, stopped: 0 });
});

it('verifies while the agent is quiet, if it is busy only at its start', async () => {
  const { gapMs, stolenMs } = await night(['B....', 'B....']);
  expect(gapMs).toBe(0);
  expect(stolenMs).toBeLessThanOrEqual(100);
});

it('stops a command at most twice, and then runs it alone', async () => {
  const { stopped, stolenMs } = await night(['.', '.B.B.B.B.B']);
  expect(stopped).toBe(2);
  expect(stolenMs).toBeLessThanOrEqual(400);
});

it('verifies every trial, whatever the agents do', async () => {
  const agents = fc.array(fc.string({ unit: fc.constantFrom('B', '.'), maxLength: 3 }), { maxLength: 6 });
  const few = fc.integer({ min: 1, max: 3 });
  await fc.assert(
    fc.asyncProperty(agents, few, few, async (agents, cores, concurrency) => {
      expect((await night(agents, { cores, concurrency })).stopped).toBeLessThanOrEqual(2 * agents.length);
    }),
    { seed: 1, numRuns: 12 },
  );
});

it('counts only the cores that this process may use', () => {
  expect(coresIn('\t0-2,5')).toEqual([0, 1, 2, 5]);
  const stat = 'cpu  9 9 9 999 9 0\ncpu0 1 2 3 40 5 6\ncpu1 1 2 3 700 0 6\ncpu10 1 2 3 100 0 6\n';
  expect(idleMsIn(stat, new Set([0, 10]))).toBe(1450);
});
