import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { GiB, MiB } from '../../src/common/units.js';
import { startGpuMonitor } from '../../src/telemetry/gpu-monitor.js';
import type { GpuSample } from '../../src/telemetry/gpu-schema.js';

type Files = Record<string, string | number>;

const APU: Files = {
  vendor: '0x1002',
  device: '0x1586',
  gpu_busy_percent: 40,
  mem_info_vram_total: 512 * MiB,
  mem_info_vram_used: 100 * MiB,
  mem_info_gtt_total: 64 * GiB,
  mem_info_gtt_used: 20_000 * MiB,
  'hwmon/hwmon3/power1_input': 85_500_000,
  'hwmon/hwmon3/temp1_input': 61_000,
};
const DISCRETE: Files = {
  ...APU,
  unique_id: 'abc123',
  product_name: 'Radeon',
  mem_busy_percent: 5,
  mem_info_vram_total: 24 * GiB,
  'hwmon/hwmon3/power1_average': 250_000_000,
  'hwmon/hwmon3/power1_cap': 300_000_000,
};

/** Monitors a sysfs tree that holds `cards`, up to the next sample of the first one. */
async function observe(...cards: Files[]) {
  const sysfsRoot = mkdtempSync(path.join(tmpdir(), 'trialbox-sysfs-'));
  onTestFinished(() => rmSync(sysfsRoot, { recursive: true }));
  cards.forEach((files, index) => {
    const dir = path.join(sysfsRoot, `devices/0000:0${index}:00.0`);
    for (const [name, value] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
      writeFileSync(path.join(dir, name), `${value}\n`);
    }
    for (const entry of [`card${index}`, `card${index}-DP-1`]) {
      mkdirSync(path.join(sysfsRoot, 'class/drm', entry), { recursive: true });
      symlinkSync(dir, path.join(sysfsRoot, 'class/drm', entry, 'device'));
    }
  });
  const monitor = await startGpuMonitor({ env: {}, sysfsRoot, intervalMs: 20 });
  const sample = await new Promise<GpuSample>((resolve) => monitor.watch(resolve));
  await monitor.stop();
  return { devices: monitor.devices, notice: monitor.notice, sample };
}

it('reads a discrete card, and passes over other vendors and the radeon driver', async () => {
  expect(await observe(DISCRETE, { ...APU, vendor: '0x8086' }, { vendor: '0x1002' })).toMatchObject({
    devices: [{ uuid: 'AMD-abc123', name: 'Radeon', vramTotalMiB: 24_576, powerLimitW: 300, unifiedMemory: false }],
    notice: null,
    sample: {
      utilizationPct: 40,
      vramUsedMiB: 100,
      gttUsedMiB: 20_000,
      powerW: 250,
      temperatureC: 61,
      throttled: null,
    },
  });
});

it("counts GTT as an APU's memory, and keys a card with no id by its PCI address", async () => {
  expect(await observe(APU, APU)).toMatchObject({
    devices: [{ uuid: 'AMD-0000:00:00.0', vramTotalMiB: 66_048, unifiedMemory: true }, { uuid: 'AMD-0000:01:00.0' }],
    sample: { vramUsedMiB: 20_100, powerW: 85.5 },
  });
});

it('gives null for a file that holds no reading', async () => {
  const { sample } = await observe({ ...APU, gpu_busy_percent: 655, 'hwmon/hwmon3/power1_input': '' });
  expect(sample).toMatchObject({ utilizationPct: null, powerW: null, temperatureC: 61 });
});

it('leaves the sensors of a sleeping card alone', async () => {
  const { sample } = await observe({ ...DISCRETE, 'power/runtime_status': 'suspended' });
  expect(sample).toMatchObject({ utilizationPct: null, powerW: null, vramUsedMiB: 100 });
});
