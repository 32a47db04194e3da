import { existsSync, readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { shipped } from '../../src/common/package.js';
import { gpuDeviceSchema, gpuSampleSchema } from '../../src/telemetry/gpu-schema.js';
import type { GpuReading } from '../../src/telemetry/gpu-vendor.js';
import { THROTTLE_FIELD, parseHeader, parseProcesses, parseRow } from '../../src/telemetry/nvidia-csv.js';

const SEED = { seed: 1, numRuns: 500 };
const FIELDS = ['uuid', 'utilization.gpu', 'memory.used', 'memory.total', 'power.draw', THROTTLE_FIELD, 'name'];

describe('a row', () => {
  it('reads the same with and without units', () => {
    const row = fc.tuple(fc.nat(100), fc.nat(200_000), fc.nat(100_000), fc.boolean(), fc.constantFrom('', '\r'));
    const property = fc.property(row, ([busy, used, centiwatts, hasUnits, end]) => {
      const cells = ['GPU-a', `${busy} %`, `${used} MiB`, '9 MiB', `${(centiwatts / 100).toFixed(2)} W`, '0x0', 'X'];
      const line = cells.map((cell) => (hasUnits ? cell : cell.split(' ')[0])).join(', ') + end;
      expect(parseRow(line, FIELDS)).toMatchObject({
        device: { name: 'X' },
        values: { utilizationPct: busy, vramUsedMiB: used, powerW: centiwatts / 100 },
      });
    });
    fc.assert(property, SEED);
  });

  it('fits the schemas whatever its cells hold', () => {
    const cell = fc.oneof(fc.string(), fc.double().map(String), fc.bigInt().map(String), fc.integer().map(String));
    const property = fc.property(fc.array(cell, { minLength: 6, maxLength: 6 }), (cells) => {
      const reading = parseRow(['GPU-a', ...cells].join(', '), FIELDS);
      gpuDeviceSchema.parse(reading?.device);
      gpuSampleSchema.parse({ time: '2026-01-01T00:00:00.000Z', uuid: 'GPU-a', ...reading?.values });
    });
    fc.assert(property, SEED);
  });

  it.each(['[N/A]', 'N/A', '[Not Supported]', '[Insufficient Permissions]', '[Unknown Error]', '', '-1'])(
    'turns "%s" into null and keeps the other cells',
    (cell) => {
      const values = parseRow(`GPU-a, 7, ${cell}, 100, ${cell}, ${cell}, X`, FIELDS)?.values;
      expect(values).toMatchObject({ utilizationPct: 7, vramUsedMiB: null, powerW: null, throttled: null });
    },
  );

  it('takes absent memory, but not forbidden memory, for unified memory', () => {
    const deviceWith = (memory: string) => parseRow(`GPU-a, 7, ${memory}, ${memory}, 11, 0x0, X`, FIELDS)?.device;
    expect(deviceWith('[N/A]')).toMatchObject({ unifiedMemory: true, vramTotalMiB: null });
    expect(deviceWith('[Insufficient Permissions]')).toMatchObject({ unifiedMemory: false, vramTotalMiB: null });
  });

  it('counts only power and heat as throttling', () => {
    const isThrottled = (bit: number) =>
      parseRow(`GPU-a, 1, 1, 1, 1, 0x${bit.toString(16)}, X`, FIELDS)?.values.throttled;
    expect([0, 1, 2, 4, 8, 16, 32, 64, 128, 256].filter(isThrottled)).toEqual([4, 8, 32, 64, 128]);
  });

  it('keeps a comma in a name', () => {
    expect(parseRow('GPU-a, 1, 1, 1, 1, 0x0, Big, fast', FIELDS)?.device.name).toBe('Big, fast');
  });

  it.each(['', 'No devices were found', 'GPU-a, 1, 1', 'a, b, c, d, e, f, g'])('is not found in "%s"', (line) => {
    expect(parseRow(line, FIELDS)).toBeNull();
  });
});

it('reads processes and ignores other lines', () => {
  const output = 'gpu_uuid, pid, used_memory, process_name\nGPU-a, 12, [N/A], app --a,b\n0, 50, 8000, 200\n';
  expect(parseProcesses(output)).toEqual([{ pid: 12, name: 'app --a,b', usedMiB: null }]);
});

const CAPTURES = shipped('../shared/samples/nvidia-smi');

if (existsSync(CAPTURES)) {
  describe('captures from real cards', () => {
    const read = (file: string): (GpuReading | null)[] => {
      const [header = '', ...rows] = readFileSync(path.join(CAPTURES, file), 'utf8').trim().split('\n');
      return rows.map((row) => parseRow(row, parseHeader(header) ?? []));
    };

    it.each(readdirSync(CAPTURES).filter((file) => file.endsWith('.csv')))('reads every row of %s', (file) => {
      expect(read(file)).not.toHaveLength(0);
      expect(read(file)).not.toContain(null);
    });

    // Utilisation, memory, power and temperature: first idle, then under load.
    // prettier-ignore
    const expected = [
      ['geforce-rtx-2080-super__610.57.04', 'GeForce RTX 2080 SUPER', 8192, [0, 211, 39.17, 33], [8, 815, 98.14, 38]],
      ['geforce-rtx-4080-super__595.71.05', 'GeForce RTX 4080 SUPER', 16376, [0, 596, 26.2, 43], [7, 1474, 84.24, 46]],
      ['h100-80gb-hbm3__590.48.01', 'H100 80GB HBM3', 81559, [0, 0, 69.85, 41], [100, 19818, 631.95, 59]],
      ['h100-mig__590.48.01', 'H100 80GB HBM3', 81559, [null, 59, 71.15, 42], [null, 11125, 433.78, 53]],
    ] as const;

    it.each(expected)('finds the right values in %s', (file, name, vramTotalMiB, idle, loaded) => {
      const [driver, mig] = [file.split('__')[1], file.includes('mig')];
      expect(read(`${file}.csv`)).toMatchObject(
        [idle, loaded].map(([utilizationPct, vramUsedMiB, powerW, temperatureC]) => ({
          device: { name: `NVIDIA ${name}`, driver, vramTotalMiB, unifiedMemory: false, mig },
          values: { utilizationPct, vramUsedMiB, powerW, temperatureC, throttled: false },
        })),
      );
    });
  });
}
