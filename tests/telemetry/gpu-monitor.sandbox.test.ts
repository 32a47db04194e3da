import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { shipped } from '../../src/common/package.js';
import { type GpuMonitor, startGpuMonitor } from '../../src/telemetry/gpu-monitor.js';
import { type GpuSample, gpuSampleSchema, gpuSummarySchema } from '../../src/telemetry/gpu-schema.js';
import { type GpuScript, rescriptGpu, scriptedGpu, scriptedGpuCalls } from '../support/scripted-gpu.js';

const SERVER = { pid: 10, process_name: 'llama-server', used_memory: 7000 };
const JOB = { pid: 11, process_name: 'python', used_memory: 500 };

const until = (check: () => unknown): Promise<unknown> => vi.waitUntil(check, { timeout: 90_000, interval: 20 });
const loopsOf = (dir: string) => scriptedGpuCalls(dir).filter(({ args }) => args.includes('-lms'));

function isRunning(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

function install(script: GpuScript): { dir: string; env: NodeJS.ProcessEnv } {
  const dir = scriptedGpu(script);
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return { dir, env: { PATH: `${dir}${path.delimiter}${process.env.PATH}` } };
}

async function start(script: GpuScript = {}) {
  const { dir, env } = install(script);
  const log: string[] = [];
  const monitor = await startGpuMonitor({ env, sysfsRoot: dir, intervalMs: 20, log: (line) => log.push(line) });
  onTestFinished(() => monitor.stop());
  await until(() => !monitor.notice?.includes('has not answered'));
  return { dir, monitor, log };
}

async function watchSome(monitor: GpuMonitor) {
  const samples: GpuSample[] = [];
  const window = monitor.watch((sample) => samples.push(gpuSampleSchema.parse(sample)));
  await until(() => samples.length >= 6);
  return { summary: gpuSummarySchema.parse(window.close()), samples };
}

describe('with no working GPU', () => {
  it('says so and gives no figures', async () => {
    const monitor = await startGpuMonitor({ env: {}, sysfsRoot: install({}).dir });
    await monitor.measureIdle();
    expect(monitor.notice).toBe('No GPU was found, so no GPU figures are recorded.');
    expect([monitor.devices, monitor.latest(), monitor.watch(() => {}).close()]).toEqual([[], [], null]);
    await monitor.stop();
  });

  it('quotes a driver mismatch, and does not try again', async () => {
    const failure = 'Failed to initialize NVML: Driver/library version mismatch';
    const { dir, monitor } = await start({ failure: `${failure}\nNVML library version: 590.48` });
    await monitor.measureIdle();
    expect(monitor.notice).toBe(`nvidia-smi does not work (${failure}), so no GPU figures come from it.`);
    expect(scriptedGpuCalls(dir)).toHaveLength(1);
  });
});

describe('with nvidia-smi', () => {
  it('describes and samples every card from one process, which ends with the monitor', async () => {
    const { dir, monitor } = await start({ cards: [{}, { 'memory.used': 1000, 'utilization.gpu': 10 }] });
    expect(monitor.notice).toBeNull();
    expect(monitor.devices).toMatchObject([
      { uuid: 'GPU-scripted-0', vendor: 'nvidia', name: 'Scripted GPU', driver: '590.00', vramTotalMiB: 24_576 },
      { uuid: 'GPU-scripted-1' },
    ]);
    const { summary, samples } = await watchSome(monitor);
    expect(summary).toMatchObject({ peakVramMiB: 9000, meanUtilizationPct: 30, throttledPct: 0, shared: false });
    expect(summary).toMatchObject({ samples: samples.length, energyAboveIdleJ: null });
    await until(() => monitor.latest().length === 2);
    await monitor.stop();
    expect(scriptedGpuCalls(dir).map(({ pid }) => isRunning(pid))).toEqual([false]);
  });

  it('needs nothing else on PATH', async () => {
    const { dir } = install({});
    const monitor = await startGpuMonitor({ env: { PATH: dir }, sysfsRoot: dir });
    onTestFinished(() => monitor.stop());
    await until(() => monitor.devices.length === 1);
  });

  it('goes on when memory is unified', async () => {
    const { monitor } = await start({ cards: [{ 'memory.used': '[N/A]', 'memory.total': '[N/A]' }] });
    expect(monitor.devices).toMatchObject([{ unifiedMemory: true, vramTotalMiB: null }]);
    expect((await watchSome(monitor)).summary).toMatchObject({ peakVramMiB: null, meanUtilizationPct: 50 });
  });

  it('skips a warning', async () => {
    const { monitor } = await start({ banner: 'WARNING: infoROM is corrupted at gpu 0000:01:00.0' });
    expect(monitor.devices).toHaveLength(1);
  });

  it('follows a header that it did not ask for', async () => {
    const header = 'uuid, name, utilization.gpu [%]';
    const { monitor } = await start({ banner: `${header}\nGPU-a, Scripted GPU, 5 %`, cards: [] });
    expect(monitor.devices).toMatchObject([{ uuid: 'GPU-a', name: 'Scripted GPU' }]);
  });

  it('asks an old driver only for what it knows', async () => {
    const refuses = ['mig.mode.current', 'clocks_event_reasons.active'];
    const { monitor } = await start({ refuses, cards: [{ 'clocks_throttle_reasons.active': '0x20' }] });
    expect((await watchSome(monitor)).summary.throttledPct).toBe(100);
  });

  it('falls back to the core fields when a refusal names none', async () => {
    const { monitor } = await start({ refuses: ['power.limit'], refusal: 'Invalid combination of input arguments.' });
    expect((await watchSome(monitor)).summary).toMatchObject({ peakVramMiB: 8000, throttledPct: null });
  });

  it('takes the idle power off the energy', async () => {
    const { dir, monitor } = await start({ cards: [{ 'power.draw': 50 }] });
    await monitor.measureIdle();
    rescriptGpu(dir, {});
    await until(() => monitor.latest()[0]?.powerW === 200);
    const { summary } = await watchSome(monitor);
    expect(summary.idlePowerW).toBe(50);
    expect(summary.energyAboveIdleJ).toBeCloseTo(0.75 * summary.energyJ!, 1);
  });

  it('survives a listener that throws, and is silent after close', async () => {
    const { monitor, log } = await start();
    const window = monitor.watch(() => {
      throw new Error('disk full');
    });
    await until(() => log.length > 0);
    const summary = window.close();
    await watchSome(monitor);
    expect(log).toEqual(['A GPU sample could not be recorded: disk full']);
    expect(window.close()).toEqual(summary);
  });

  it.each(['die', 'stall'] as const)('restarts a sampler told to %s, and shows the gap', async (fault) => {
    const { dir, monitor, log } = await start();
    const window = monitor.watch(() => {});
    rescriptGpu(dir, { fault });
    await until(() => monitor.latest().length === 0 && loopsOf(dir).length > 1);
    rescriptGpu(dir, {});
    await until(() => monitor.latest().length === 1);
    expect(window.close()?.coverage).toBeLessThan(1);
    expect(log[0]).toContain('nvidia-smi stopped sampling');
    expect(loopsOf(dir).filter(({ pid }) => isRunning(pid))).toHaveLength(1);
  });

  it('leaves no sampler behind when its own process is killed', async () => {
    const { dir, env } = install({});
    const program = path.join(dir, 'host.mjs');
    buildSync({
      stdin: {
        contents: `import { startGpuMonitor } from './gpu-monitor.js'; await startGpuMonitor({ sysfsRoot: '${dir}' });`,
        resolveDir: shipped('src/telemetry'),
      },
      banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
      ...{ bundle: true, platform: 'node', format: 'esm', outfile: program },
    });
    const host = execa(process.execPath, [program], { env, reject: false });
    await until(() => loopsOf(dir).length > 0);
    host.kill('SIGKILL');
    await host;
    await until(() => !loopsOf(dir).some(({ pid }) => isRunning(pid)));
  });
});

describe('sharing', () => {
  it('marks both of two windows that overlap, and not the next one', async () => {
    const { monitor } = await start();
    const [first, second] = [monitor.watch(() => {}), monitor.watch(() => {})];
    const shared = { shared: true, sharedWith: ['trial'] };
    expect([first.close(), second.close()]).toMatchObject([shared, shared]);
    expect(monitor.watch(() => {}).close()).toMatchObject({ shared: false, sharedWith: [] });
  });

  it.each([
    ['the model server alone', [SERVER], []],
    ['a job beside it', [SERVER, JOB], ['process']],
    ['no process list', null, []],
  ])('is judged rightly with %s', async (_, processes, sharedWith) => {
    const { monitor } = await start({ processes });
    await monitor.measureIdle();
    expect((await watchSome(monitor)).summary.sharedWith).toEqual(sharedWith);
  });

  it('notices a job that starts during a window', async () => {
    const { dir, monitor } = await start({ processes: [SERVER] });
    await monitor.measureIdle();
    const window = monitor.watch(() => {});
    rescriptGpu(dir, { processes: [SERVER, JOB] });
    // Queries never overlap, so the first new one has been taken in once the second starts.
    const calls = scriptedGpuCalls(dir).length;
    await until(() => scriptedGpuCalls(dir).length >= calls + 2);
    expect(window.close()?.sharedWith).toEqual(['process']);
  });
});
