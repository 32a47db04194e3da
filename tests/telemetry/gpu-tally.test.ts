import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type GpuDevice, type GpuFigures, type GpuValues, gpuSummarySchema } from '../../src/telemetry/gpu-schema.js';
import { CardTally, type TimedValues, summarize } from '../../src/telemetry/gpu-tally.js';

const SEED = { seed: 1, numRuns: 300 };
const LONGEST_STEP_MS = 2500;

function at(atMs: number, values: Partial<GpuValues> = {}): TimedValues {
  const unknown = { utilizationPct: null, vramUsedMiB: null, gttUsedMiB: null, powerW: null, temperatureC: null };
  return { atMs, values: { ...unknown, throttled: null, ...values } };
}

function tally(samples: TimedValues[], startMs: number, endMs: number, idlePowerW: number | null = null): GpuFigures {
  const card = new CardTally(startMs, LONGEST_STEP_MS, undefined);
  for (const sample of samples) if (sample.atMs <= endMs) card.add(sample);
  return card.finish(endMs, idlePowerW);
}

function card(uuid: string, unifiedMemory: boolean = false): GpuDevice {
  return { uuid, vendor: 'x', name: 'X', driver: null, vramTotalMiB: 1, powerLimitW: 1, unifiedMemory, mig: false };
}

/** Samples from time 0 on, at most `longestMs` apart. */
function series(longestMs: number): fc.Arbitrary<TimedValues[]> {
  const step = fc.tuple(fc.integer({ min: 1, max: longestMs }), fc.nat(700), fc.nat(100), fc.boolean());
  return fc.array(step, { minLength: 2 }).map((steps) => {
    let atMs = 0;
    return steps.map(([ms, powerW, utilizationPct, throttled], index) =>
      at((atMs += index === 0 ? 0 : ms), { powerW, utilizationPct, throttled }),
    );
  });
}

describe('one card', () => {
  it('weighs each sample by the time that it stands for', () => {
    const samples = [
      at(0, { powerW: 20, vramUsedMiB: 9000, utilizationPct: 0 }),
      at(1000, { powerW: 100, vramUsedMiB: 700, utilizationPct: 20, throttled: false, temperatureC: 50 }),
      at(2000, { powerW: 300, vramUsedMiB: 500, utilizationPct: 100, throttled: true, temperatureC: 80 }),
    ];
    expect(tally(samples, 500, 2500, 20)).toEqual({
      ...{ peakVramMiB: 700, meanUtilizationPct: 80, energyJ: 500, energyAboveIdleJ: 460, throttledPct: 75 },
      ...{ peakTemperatureC: 80, idlePowerW: 20, samples: 2, coverage: 1 },
    });
  });

  it('does not integrate across a gap, or up to an end that is far from the last sample', () => {
    const samples = [0, 1000, 6000, 7000].map((atMs) => at(atMs, { powerW: 100 }));
    expect(tally(samples, 0, 10_000)).toMatchObject({ energyJ: 200, energyAboveIdleJ: null, coverage: 0.2 });
  });

  it('knows only the memory of a window that no sample falls in', () => {
    const samples = [at(0, { powerW: 20, vramUsedMiB: 900, utilizationPct: 0 })];
    const unknown = { energyJ: null, meanUtilizationPct: null, samples: 0, coverage: 0 };
    expect(tally(samples, 100, 400)).toMatchObject({ ...unknown, peakVramMiB: 900 });
    expect(tally(samples, 9000, 9400)).toMatchObject({ ...unknown, peakVramMiB: null });
  });

  it('takes empty rows for no coverage, and never for zeros', () => {
    const figures = tally([at(0), at(1000)], 0, 1000, 20);
    expect(figures).toMatchObject({ peakVramMiB: null, energyJ: null, energyAboveIdleJ: null, coverage: 0 });
  });

  it('gives power times time for a steady load, however the samples fall', () => {
    const property = fc.property(series(LONGEST_STEP_MS), fc.nat(700), fc.nat(1000), (samples, powerW, tailMs) => {
      const endMs = samples.at(-1)!.atMs + tailMs;
      const steady = samples.map(({ atMs }) => at(atMs, { powerW }));
      expect(tally(steady, 0, endMs).energyJ).toBeCloseTo((powerW * endMs) / 1000, 1);
      expect(tally(steady, 0, endMs).coverage).toBe(1);
    });
    fc.assert(property, SEED);
  });

  it('gives the same energy when a window is cut in two at a sample', () => {
    const property = fc.property(series(6000), fc.nat(), (samples, pick) => {
      const [cutMs, endMs] = [samples[pick % samples.length]!.atMs, samples.at(-1)!.atMs];
      const energy = (from: number, to: number): number => tally(samples, from, to).energyJ ?? 0;
      expect(energy(0, cutMs) + energy(cutMs, endMs)).toBeCloseTo(energy(0, endMs), 1);
    });
    fc.assert(property, SEED);
  });

  it('keeps every figure in its bounds', () => {
    const property = fc.property(series(6000), fc.nat(9000), fc.nat(30_000), fc.nat(700), (samples, from, ms, idle) => {
      const summary = gpuSummarySchema.parse(summarize([[card('a'), tally(samples, from, from + ms, idle)]], []));
      expect(summary.energyAboveIdleJ ?? 0).toBeLessThanOrEqual(summary.energyJ ?? 0);
      expect(summary.energyJ ?? 0).toBeLessThanOrEqual(0.7 * ms + 0.01);
    });
    fc.assert(property, SEED);
  });
});

describe('several cards', () => {
  const second = (values: Partial<GpuValues>): GpuFigures => tally([at(0, values), at(1000, values)], 0, 1000);
  const busy = second({ powerW: 300, vramUsedMiB: 900, utilizationPct: 90, throttled: true });
  const calm = second({ powerW: 50, vramUsedMiB: 100, utilizationPct: 10, throttled: false });
  const besideBusy = (other: GpuDevice) =>
    summarize(
      [
        [card('a'), busy],
        [other, calm],
      ],
      [],
    );

  it('adds memory and energy, and averages utilisation', () => {
    const totals = { peakVramMiB: 1000, energyJ: 350, meanUtilizationPct: 50, throttledPct: 100 };
    expect(besideBusy(card('b'))).toMatchObject({ ...totals, devices: { a: busy, b: calm } });
  });

  it('counts an integrated GPU only when there is no discrete card', () => {
    expect(besideBusy(card('b', true))).toMatchObject({ ...busy, devices: { b: calm } });
    expect(summarize([[card('b', true), calm]], [])).toMatchObject(calm);
  });
});
