import { z } from 'zod';

/** Unknown is null, never 0. */
const amount = z.number().nonnegative().nullable();
const percent = z.number().min(0).max(100).nullable();

export const gpuDeviceSchema = z.object({
  uuid: z.string(),
  vendor: z.string(),
  name: z.string(),
  driver: z.string().nullable(),
  vramTotalMiB: amount,
  powerLimitW: amount,
  /** The GPU works in the host's RAM. */
  unifiedMemory: z.boolean(),
  /** The card is split into MIG instances. Its figures are those of the whole card. */
  mig: z.boolean(),
});
export type GpuDevice = z.infer<typeof gpuDeviceSchema>;

/** One line of gpu.jsonl. */
export const gpuSampleSchema = z.object({
  time: z.iso.datetime(),
  uuid: z.string(),
  utilizationPct: percent,
  vramUsedMiB: amount,
  /** Host RAM that is mapped to an AMD GPU. With unified memory it is part of `vramUsedMiB`. */
  gttUsedMiB: amount,
  powerW: amount,
  temperatureC: z.number().nullable(),
  /** Slowed down by a power or heat limit. */
  throttled: z.boolean().nullable(),
});
export type GpuSample = z.infer<typeof gpuSampleSchema>;
export type GpuValues = Omit<GpuSample, 'time' | 'uuid'>;

const figuresSchema = z.object({
  peakVramMiB: amount,
  meanUtilizationPct: percent,
  energyJ: amount,
  energyAboveIdleJ: amount,
  throttledPct: percent,
  peakTemperatureC: z.number().nullable(),
  /** The baseline of `energyAboveIdleJ`. */
  idlePowerW: amount,
  samples: z.int().nonnegative(),
  /** The share of the window, from 0 to 1, that samples cover. The other figures describe that share only. */
  coverage: z.number().min(0).max(1),
});
export type GpuFigures = z.infer<typeof figuresSchema>;

export const gpuSummarySchema = figuresSchema.extend({
  shared: z.boolean(),
  sharedWith: z.array(z.enum(['trial', 'process', 'model'])),
  /** The same figures for each card, by UUID. */
  devices: z.record(z.string(), figuresSchema),
});
export type GpuSummary = z.infer<typeof gpuSummarySchema>;
export type GpuSharer = GpuSummary['sharedWith'][number];
