import { readFile } from 'node:fs/promises';
import os from 'node:os';
import { z } from 'zod';
import { cachedResult } from '../common/cache.js';
import { withDeadline } from '../common/clock.js';

const PATIENCE_MS = 5000;

export const hostSchema = z.object({
  name: z.string(),
  os: z.string(),
  kernel: z.string(),
  arch: z.string(),
  cpu: z.string(),
  /** Logical cores. */
  cores: z.int().nonnegative(),
  memoryBytes: z.number().nonnegative(),
});
export type HostDescription = z.infer<typeof hostSchema>;

// systeminformation's osInfo() is avoided: it starts several programs, one of which asks DNS for the host's full name.
async function describeOs(): Promise<string> {
  const release = await readFile('/etc/os-release', 'utf8').catch(() => '');
  return /^PRETTY_NAME=(["']?)(.+)\1$/m.exec(release)?.[2] ?? os.type();
}

async function askForCpuName(): Promise<string> {
  const processor = await (await import('systeminformation/cpu')).cpu();
  if (!processor?.brand) throw new Error('The CPU has no name.');
  return `${processor.manufacturer} ${processor.brand}`.trim();
}

/** Never fails: what systeminformation cannot tell comes from Node. */
export async function describeHost(): Promise<HostDescription> {
  const [name, cpus] = [os.hostname(), os.cpus()];
  const model = cpus[0]?.model ?? 'unknown';
  // Cached, since systeminformation starts several programs for it.
  const cpuName = cachedResult('cpus', [name, model], z.string(), askForCpuName);
  const [system, cpu] = await Promise.all([
    describeOs(),
    withDeadline(cpuName, PATIENCE_MS, 'Naming the CPU').catch(() => model),
  ]);
  const hardware = { arch: os.arch(), cpu, cores: cpus.length, memoryBytes: os.totalmem() };
  return { name, os: system, kernel: os.release(), ...hardware };
}
