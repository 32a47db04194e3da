import { rmSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startGpuMonitor } from '../../src/telemetry/gpu-monitor.js';
import { scriptedGpu } from '../support/scripted-gpu.js';

it("finds a scripted nvidia-smi in WSL's folder, which is not on PATH", async () => {
  const dir = scriptedGpu();
  const monitor = await startGpuMonitor({ env: {}, sysfsRoot: dir, wslTools: dir, intervalMs: 20 });
  onTestFinished(() => monitor.stop().then(() => rmSync(dir, { recursive: true })));
  expect(monitor.notice ?? '').not.toContain('No GPU was found');
  await vi.waitFor(() => expect(monitor.devices).toMatchObject([{ name: 'Scripted GPU' }]), { timeout: 90_000 });
});
