import timers from 'node:timers/promises';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { pause } from '../../src/common/clock.js';
import { keepSampling } from '../../src/telemetry/gpu-sampler.js';
import type { GpuReading, GpuSource } from '../../src/telemetry/gpu-vendor.js';

beforeEach(() => {
  vi.useFakeTimers();
  // Fake timers leave this module as it is.
  const spy = vi.spyOn(timers, 'setTimeout').mockImplementation(
    (ms, _, { signal }) =>
      new Promise((resolve) => {
        const timer = setTimeout(resolve, signal.aborted ? 0 : ms);
        signal.addEventListener('abort', () => resolve(clearTimeout(timer)));
      }),
  );
  return () => spy.mockRestore();
});
afterEach(() => void vi.useRealTimers());

const reading = (uuid: string): GpuReading => ({ device: { uuid } }) as GpuReading;

/** Samples `stream` for `ms` of fake time. Times are from the start. */
async function sampleFor(ms: number, stream: GpuSource['stream']) {
  const stopping = new AbortController();
  const zeroMs = performance.timeOrigin + performance.now();
  const [starts, times, log]: [number[], number[], string[]] = [[], [], []];
  const source: GpuSource = {
    name: 'source',
    stream(signal, report) {
      starts.push(Math.round(performance.timeOrigin + performance.now() - zeroMs));
      return stream(signal, report);
    },
  };
  const sampler = keepSampling(source, {
    intervalMs: 1000,
    signal: stopping.signal,
    onReading: (_, atMs) => times.push(Math.round(atMs - zeroMs)),
    log: (message) => log.push(message),
  });
  await vi.advanceTimersByTimeAsync(ms);
  stopping.abort();
  return { failure: await sampler, starts, times, log };
}

it('gives up at once on a source that has never worked', async () => {
  const run = await sampleFor(10_000, () => Promise.reject(new Error('No driver 1.2. Install one.\nMore')));
  expect(run).toMatchObject({ failure: 'No driver 1.2', starts: [0] });
});

it('restarts a source that keeps dying ever more slowly, and says so once', async () => {
  const run = await sampleFor(200_000, (_, report) => {
    report([reading('a')]);
    return Promise.reject(new Error('crashed'));
  });
  expect(run.starts.map((ms) => ms / 1000)).toEqual([0, 1, 3, 7, 15, 31, 63, 123, 183]);
  expect(run.log).toEqual(['source stopped sampling (crashed) and will be restarted.']);
});

it('restarts promptly each time after a long healthy spell', async () => {
  const run = await sampleFor(320_000, async (signal, report) => {
    for (let tick = 0; tick < 100 && !signal.aborted; tick++) {
      report([reading('a')]);
      await pause(1000, signal);
    }
    throw new Error('crashed');
  });
  expect(run.starts).toEqual([0, 101_000, 202_000, 303_000]);
});

it('ends and restarts a source that falls silent', async () => {
  const run = await sampleFor(7000, (signal, report) => {
    report([reading('a')]);
    return pause(1e9, signal);
  });
  expect(run.starts).toHaveLength(2);
  expect(run.log[0]).toContain('no reading for 5 s');
  expect(vi.getTimerCount()).toBe(0);
});

it('dates back the readings that arrive in one burst', async () => {
  const run = await sampleFor(4000, async (signal, report) => {
    await pause(3000, signal);
    report(['a', 'b', 'a', 'b', 'a', 'b'].map(reading));
    await pause(1e9, signal);
  });
  expect(run.times).toEqual([1000, 1000, 2000, 2000, 3000, 3000]);
});
