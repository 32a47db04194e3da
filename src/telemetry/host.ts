import { readFile } from 'node:fs/promises';
import os from 'node:os';
import { z } from 'zod';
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

type Hardware = Pick<HostDescription, 'cpu' | 'cores' | 'memoryBytes'>;

// systeminformation's osInfo() is avoided: it starts several programs, one of which asks DNS for the host's full name.
async function describeOs(): Promise<string> {
  const release = await readFile('/etc/os-release', 'utf8').catch(() => '');
  return /^PRETTY_NAME=(["']?)(.+)\1$/m.exec(release)?.[2] ?? os.type();
}

async function describeHardware(): Promise<Hardware> {
  // Only these two modules, and only now: loading them runs a program, which most commands need not wait for.
  const [{ cpu }, { mem }] = await Promise.all([import('systeminformation/cpu'), import('systeminformation/mem')]);
  const [processor, memory] = await Promise.all([cpu(), mem()]);
  if (!processor?.brand || !memory?.total) return basicHardware();
  const { manufacturer, brand, cores } = processor;
  return { cpu: `${manufacturer} ${brand}`.trim(), cores, memoryBytes: memory.total };
}

function basicHardware(): Hardware {
  const cpus = os.cpus();
  return { cpu: cpus[0]?.model ?? 'unknown', cores: cpus.length, memoryBytes: os.totalmem() };
}

/** Never fails: what systeminformation cannot tell comes from Node. */
export async function describeHost(): Promise<HostDescription> {
  const [system, hardware] = await Promise.all([
    describeOs(),
    withDeadline(describeHardware(), PATIENCE_MS, 'Describing the host').catch(basicHardware),
  ]);
  return { name: os.hostname(), os: system, kernel: os.release(), arch: os.arch(), ...hardware };
}
