import { z } from 'zod';
import type { GpuProcess, GpuReading } from './gpu-vendor.js';

export const THROTTLE_FIELD = 'clocks_event_reasons.active';
/** Its only name in drivers before 535. */
export const OLD_THROTTLE_FIELD = 'clocks_throttle_reasons.active';
export const PROCESS_FIELDS: readonly string[] = ['gpu_uuid', 'pid', 'used_memory', 'process_name'];

// From nvml.h: power cap, hardware slowdown, software thermal, hardware thermal, power brake.
// The other bits stand for an idle card or for clocks that someone chose.
const SLOWDOWN_BITS = 0x04n | 0x08n | 0x20n | 0x40n | 0x80n;

// A cell that does not fit, such as `[N/A]` or `[Insufficient Permissions]`, is unknown. It never spoils its row.
const number = z
  .string()
  .regex(/^-?\d{1,12}(\.\d+)?( ?(%|MiB|W|C))?$/)
  .transform((cell) => parseFloat(cell));
const signed = number.nullable().catch(null);
const amount = number.pipe(z.number().nonnegative()).nullable().catch(null);
const percent = number.pipe(z.number().min(0).max(100)).nullable().catch(null);
const text = z
  .string()
  .regex(/^(?!\[|N\/A$)./)
  .nullable()
  .catch(null);
const slowdown = z
  .string()
  .regex(/^0x[\da-f]+$/i)
  .transform((mask) => (BigInt(mask) & SLOWDOWN_BITS) !== 0n)
  .nullable()
  .catch(null);

/** Null unless the line has a cell for every field. Only a name can hold commas, so a name is asked for last. */
function cellsOf(line: string, fields: readonly string[]): Map<string, string> | null {
  const cells = line.split(',');
  if (fields.at(-1)?.endsWith('name') && cells.length > fields.length) {
    cells.push(cells.splice(fields.length - 1).join(','));
  }
  if (cells.length !== fields.length) return null;
  return new Map(fields.map((field, column) => [field, cells[column]?.trim() ?? '']));
}

/** The fields that a header line names, or null for any other line. */
export function parseHeader(line: string): string[] | null {
  const fields = line.split(',').map((cell) => cell.trim().replace(/ \[\S+\]$/, ''));
  return fields.includes('utilization.gpu') ? fields : null;
}

/** One row of `--query-gpu`, with or without units. Null for any other line, such as a warning. */
export function parseRow(line: string, fields: readonly string[]): GpuReading | null {
  const cells = cellsOf(line, fields);
  if (cells === null) return null;
  const index = amount.parse(cells.get('index'));
  const uuid = text.parse(cells.get('uuid'));
  if (index === null && !uuid?.startsWith('GPU-')) return null;
  const mig = cells.get('mig.mode.current') === 'Enabled';
  return {
    device: {
      uuid: uuid ?? `nvidia-${index}`,
      vendor: 'nvidia',
      name: text.parse(cells.get('name')) ?? 'NVIDIA GPU',
      driver: text.parse(cells.get('driver_version')),
      vramTotalMiB: amount.parse(cells.get('memory.total')),
      powerLimitW: amount.parse(cells.get('power.limit')),
      unifiedMemory: !mig && /^\[?(N\/A|Not Supported)\]?$/.test(cells.get('memory.total') ?? ''),
      mig,
    },
    values: {
      utilizationPct: percent.parse(cells.get('utilization.gpu')),
      vramUsedMiB: amount.parse(cells.get('memory.used')),
      gttUsedMiB: null,
      powerW: amount.parse(cells.get('power.draw')),
      temperatureC: signed.parse(cells.get('temperature.gpu')),
      throttled: slowdown.parse(cells.get(THROTTLE_FIELD) ?? cells.get(OLD_THROTTLE_FIELD)),
    },
  };
}

/** The rows of `--query-compute-apps`. A process appears once for each card that it holds. */
export function parseProcesses(output: string): GpuProcess[] {
  return output.split('\n').flatMap((line) => {
    const cells = cellsOf(line, PROCESS_FIELDS);
    const pid = amount.parse(cells?.get('pid'));
    if (cells === null || pid === null || !/^(GPU|MIG)-/.test(cells.get('gpu_uuid') ?? '')) return [];
    return [{ pid, name: cells.get('process_name') ?? '', usedMiB: amount.parse(cells.get('used_memory')) }];
  });
}
