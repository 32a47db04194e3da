import { readFile, readdir, realpath } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { now, pause } from '../common/clock.js';
import { MiB } from '../common/units.js';
import type { GpuDevice } from './gpu-schema.js';
import type { GpuReading, GpuSource, VendorOptions } from './gpu-vendor.js';

const AMD_PCI_VENDOR = '0x1002';
const MICRO = 1e6;
const MILLI = 1e3;

const counter = z
  .string()
  .regex(/^\d{1,18}$/)
  .transform(Number)
  .nullable()
  .catch(null);

interface Card {
  dir: string;
  hwmon: string;
  device: GpuDevice;
}

/** Null when the file is missing, or is there and refuses to be read, as some do on some chips. */
function readText(dir: string, name: string): Promise<string | null> {
  return readFile(path.join(dir, name), 'utf8').then(
    (text) => text.trim() || null,
    () => null,
  );
}

async function readAmount(dir: string, name: string, unit: number): Promise<number | null> {
  const value = counter.parse(await readText(dir, name));
  return value === null ? null : Math.round((value / unit) * 100) / 100;
}

function list(dir: string): Promise<string[]> {
  return readdir(dir).catch(() => []);
}

/** An APU's VRAM is only a carve-out. Most of a model lies in GTT, the host RAM that is mapped to it. */
function usableMiB(vram: number | null, gtt: number | null, unifiedMemory: boolean): number | null {
  return vram === null ? null : Math.round(vram + (unifiedMemory ? (gtt ?? 0) : 0));
}

async function describeCard(dir: string, driver: string | null): Promise<Card | null> {
  if ((await readText(dir, 'vendor')) !== AMD_PCI_VENDOR) return null;
  const files = await list(dir);
  // The older radeon driver offers no figures.
  if (!files.includes('mem_info_vram_used') && !files.includes('gpu_busy_percent')) return null;
  const hwmon = path.join(dir, 'hwmon', (await list(path.join(dir, 'hwmon')))[0] ?? '');
  // No file says "APU", but amdgpu hides both of these on one.
  const unifiedMemory = !files.includes('mem_busy_percent') && !files.includes('pcie_bw');
  const vram = await readAmount(dir, 'mem_info_vram_total', MiB);
  const gtt = await readAmount(dir, 'mem_info_gtt_total', MiB);
  // Not every chip has an id. Its PCI address outlasts a reboot, which its card number may not.
  const id = (await readText(dir, 'unique_id')) ?? path.basename(await realpath(dir));
  const device: GpuDevice = {
    uuid: `AMD-${id}`,
    vendor: 'amd',
    name: (await readText(dir, 'product_name')) ?? `AMD GPU ${(await readText(dir, 'device')) ?? ''}`.trim(),
    driver,
    vramTotalMiB: usableMiB(vram, gtt, unifiedMemory),
    powerLimitW: await readAmount(hwmon, 'power1_cap', MICRO),
    unifiedMemory,
    mig: false,
  };
  return { dir, hwmon, device };
}

async function readCard({ dir, hwmon, device }: Card): Promise<GpuReading> {
  // Reading a sensor may wake a sleeping card, and would change what it measures.
  const isAsleep = (await readText(dir, 'power/runtime_status')) === 'suspended';
  const sense = async (folder: string, name: string, unit: number): Promise<number | null> =>
    isAsleep ? null : readAmount(folder, name, unit);
  const busy = await sense(dir, 'gpu_busy_percent', 1);
  const gtt = await readAmount(dir, 'mem_info_gtt_used', MiB);
  return {
    device,
    values: {
      utilizationPct: busy !== null && busy <= 100 ? busy : null,
      vramUsedMiB: usableMiB(await readAmount(dir, 'mem_info_vram_used', MiB), gtt, device.unifiedMemory),
      gttUsedMiB: gtt === null ? null : Math.round(gtt),
      powerW: (await sense(hwmon, 'power1_average', MICRO)) ?? (await sense(hwmon, 'power1_input', MICRO)),
      temperatureC: await sense(hwmon, 'temp1_input', MILLI),
      throttled: null,
    },
  };
}

/** AMD cards, read from the files of the amdgpu driver. */
export async function amd({ sysfsRoot, intervalMs }: VendorOptions): Promise<GpuSource | null> {
  const drm = path.join(sysfsRoot, 'class/drm');
  const names = (await list(drm)).filter((name) => /^card\d+$/.test(name));
  // Only a driver that was built apart from the kernel has a version of its own.
  const driver = await readText(sysfsRoot, 'module/amdgpu/version');
  const found = await Promise.all(names.map((name) => describeCard(path.join(drm, name, 'device'), driver)));
  const cards = found.filter((card) => card !== null);
  if (cards.length === 0) return null;
  return {
    name: 'amdgpu',
    async stream(signal, report) {
      while (!signal.aborted) {
        const due = now() + intervalMs;
        const readings: GpuReading[] = [];
        // One read at a time, so that a hung driver ties up only one of Node's few file threads.
        for (const card of cards) readings.push(await readCard(card));
        report(readings);
        await pause(Math.max(0, due - now()), signal);
      }
    },
  };
}
