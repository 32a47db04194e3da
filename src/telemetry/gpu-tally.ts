import { mean, sum } from '../common/numbers.js';
import type { GpuDevice, GpuFigures, GpuSharer, GpuSummary, GpuValues } from './gpu-schema.js';

export interface TimedValues {
  atMs: number;
  values: GpuValues;
}

function round(value: number | null): number | null {
  return value === null ? null : Math.round(value * 100) / 100;
}

function combine(values: (number | null)[], how: (known: number[]) => number): number | null {
  const known = values.filter((value) => value !== null);
  return known.length === 0 ? null : round(how(known));
}

const highest = (values: number[]): number => Math.max(...values);

/** A quantity summed over the time for which it was known. */
class Integral {
  seconds: number = 0;
  private area: number = 0;

  add(value: number | null, ms: number): void {
    if (value === null) return;
    this.seconds += ms / 1000;
    this.area += (value * ms) / 1000;
  }

  get total(): number | null {
    return this.seconds > 0 ? this.area : null;
  }

  get mean(): number | null {
    return this.seconds > 0 ? this.area / this.seconds : null;
  }
}

/**
 * One card's running totals over one window, in constant memory. Drivers report averages over the last moment, so a
 * sample stands for the time since the one before it, unless that is a gap: longer than `longestStepMs`.
 */
export class CardTally {
  private readonly utilization = new Integral();
  private readonly power = new Integral();
  private readonly throttling = new Integral();
  private peakVramMiB: number | null = null;
  private peakTemperatureC: number | null = null;
  private samples = 0;
  private coveredMs = 0;

  /** `last` is the card's newest sample from before the window. */
  constructor(
    private readonly startMs: number,
    private readonly longestStepMs: number,
    private last: TimedValues | undefined,
  ) {}

  add(sample: TimedValues): void {
    if (sample.atMs >= this.startMs) {
      this.samples += 1;
      this.peakVramMiB = combine([this.peakVramMiB, sample.values.vramUsedMiB], highest);
      this.peakTemperatureC = combine([this.peakTemperatureC, sample.values.temperatureC], highest);
      this.integrate(sample.values, sample.atMs);
    }
    this.last = sample;
  }

  /** Call once. The last sample also stands for the moment between it and the end. */
  finish(endMs: number, idlePowerW: number | null): GpuFigures {
    if (this.last !== undefined && endMs - this.last.atMs <= this.longestStepMs) {
      if (this.samples > 0) this.integrate(this.last.values, endMs);
      // A sample from before the window says nothing of its load. Memory, though, stays allocated.
      else this.peakVramMiB = this.last.values.vramUsedMiB;
    }
    const energyJ = this.power.total;
    const aboveIdleJ = energyJ === null || idlePowerW === null ? null : energyJ - idlePowerW * this.power.seconds;
    return {
      peakVramMiB: this.peakVramMiB,
      meanUtilizationPct: round(this.utilization.mean),
      energyJ: round(energyJ),
      energyAboveIdleJ: aboveIdleJ === null ? null : round(Math.max(0, aboveIdleJ)),
      throttledPct: round(this.throttling.mean),
      peakTemperatureC: this.peakTemperatureC,
      idlePowerW,
      samples: this.samples,
      coverage: endMs > this.startMs ? (round(this.coveredMs / (endMs - this.startMs)) ?? 0) : 0,
    };
  }

  private integrate(values: GpuValues, untilMs: number): void {
    if (this.last === undefined || untilMs - this.last.atMs > this.longestStepMs) return;
    // A card that has fallen off the bus still gets its row, with nothing in it.
    if (Object.values(values).every((value) => value === null)) return;
    const ms = untilMs - Math.max(this.last.atMs, this.startMs);
    this.coveredMs += ms;
    this.utilization.add(values.utilizationPct, ms);
    this.power.add(values.powerW, ms);
    this.throttling.add(values.throttled === null ? null : Number(values.throttled) * 100, ms);
  }
}

/** Joins the figures of one or more cards. */
export function summarize(cards: [GpuDevice, GpuFigures][], sharedWith: GpuSharer[]): GpuSummary {
  // Beside a discrete card, an integrated GPU would halve the utilisation and add the CPU's power.
  const discrete = cards.filter(([device]) => !device.unifiedMemory);
  const counted = (discrete.length > 0 ? discrete : cards).map(([, figures]) => figures);
  const all = (name: keyof GpuFigures): (number | null)[] => counted.map((figures) => figures[name]);
  return {
    peakVramMiB: combine(all('peakVramMiB'), sum),
    meanUtilizationPct: combine(all('meanUtilizationPct'), mean),
    energyJ: combine(all('energyJ'), sum),
    energyAboveIdleJ: combine(all('energyAboveIdleJ'), sum),
    throttledPct: combine(all('throttledPct'), highest),
    peakTemperatureC: combine(all('peakTemperatureC'), highest),
    idlePowerW: combine(all('idlePowerW'), sum),
    samples: combine(all('samples'), sum) ?? 0,
    coverage: combine(all('coverage'), mean) ?? 0,
    shared: sharedWith.length > 0,
    sharedWith,
    devices: Object.fromEntries(cards.map(([device, figures]) => [device.uuid, figures])),
  };
}
