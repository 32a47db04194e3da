import { now, pause } from '../common/clock.js';
import { messageOf } from '../common/errors.js';
import { clip } from '../common/text.js';
import type { GpuReading, GpuSource } from './gpu-vendor.js';

// Without persistence mode, a driver can take many seconds to wake several cards.
const FIRST_READING_MS = 60_000;
const SHORTEST_STALL_MS = 5000;
const CATCH_UP_MS = 50;
const LONGEST_BACK_OFF_MS = 60_000;
/** A sampler that lasts this long has recovered, and its back-off starts afresh. */
const HEALTHY_MS = 60_000;

export interface SamplerOptions {
  intervalMs: number;
  signal: AbortSignal;
  onReading(reading: GpuReading, atMs: number): void;
  log(message: string): void;
}

/** Readings that queued up in a pipe arrive together. A card's earlier ones are dated back by an interval each. */
function dated(readings: GpuReading[], intervalMs: number): [GpuReading, number][] {
  const arrival = now();
  const later = new Map<string, number>();
  return readings
    .toReversed()
    .map((reading): [GpuReading, number] => {
      const count = later.get(reading.device.uuid) ?? 0;
      later.set(reading.device.uuid, count + 1);
      return [reading, arrival - count * intervalMs];
    })
    .reverse();
}

/** Streams until the source ends, falls silent or is stopped. Returns the reason, as one clause. */
async function streamOnce(source: GpuSource, options: SamplerOptions, onReport: () => void): Promise<string> {
  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  let reason = 'it ended';
  let timer: NodeJS.Timeout | undefined;
  const expectWithin = (ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      reason = `it gave no reading for ${ms / 1000} s`;
      // If it was this process that stood still, readings are waiting, and this lets them in first.
      timer = setTimeout(abort, CATCH_UP_MS);
    }, ms);
  };
  options.signal.addEventListener('abort', abort);
  expectWithin(FIRST_READING_MS);
  try {
    await source.stream(attempt.signal, (readings) => {
      if (attempt.signal.aborted) return;
      expectWithin(Math.max(SHORTEST_STALL_MS, 5 * options.intervalMs));
      onReport();
      for (const [reading, atMs] of dated(readings, options.intervalMs)) options.onReading(reading, atMs);
    });
    return reason;
  } catch (error) {
    return clip(messageOf(error).split(/\.?\n|\.( |$)/)[0] ?? '', 200);
  } finally {
    clearTimeout(timer);
    options.signal.removeEventListener('abort', abort);
  }
}

/**
 * Keeps `source` streaming until the signal aborts, and restarts it when it dies or stalls.
 * A source that has never worked is not tried again: the reason is returned instead of null.
 */
export async function keepSampling(source: GpuSource, options: SamplerOptions): Promise<string | null> {
  const { signal, intervalMs } = options;
  let [hasWorked, failures] = [false, 0];
  while (!signal.aborted) {
    let [firstMs, lastMs] = [Infinity, 0];
    const reason = await streamOnce(source, options, () => {
      hasWorked = true;
      lastMs = now();
      firstMs = Math.min(firstMs, lastMs);
    });
    if (signal.aborted) break;
    if (!hasWorked) return reason;
    if (lastMs - firstMs >= HEALTHY_MS) failures = 0;
    if (failures === 0) options.log(`${source.name} stopped sampling (${reason}) and will be restarted.`);
    await pause(Math.min(LONGEST_BACK_OFF_MS, intervalMs * 2 ** failures++), signal);
  }
  return null;
}
