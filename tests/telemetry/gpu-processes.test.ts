import { expect, it } from 'vitest';
import { findServers, hasOtherProcess } from '../../src/telemetry/gpu-processes.js';
import type { GpuProcess } from '../../src/telemetry/gpu-vendor.js';

const app = (pid: number, name: string, usedMiB: number = 1000): GpuProcess => ({ pid, name, usedMiB });
const ollama = app(1, '/usr/bin/ollama');
const workers = [app(1, 'VLLM::Worker_TP0'), app(2, 'VLLM::Worker_TP1')];

it.each<[string, GpuProcess[], GpuProcess[], boolean]>([
  ['the server alone', [ollama], [ollama], false],
  ['a server with an unknown name', [app(1, 'serve')], [app(1, 'serve')], false],
  ['the workers of one server', workers, workers, false],
  ['a server that has reloaded', [ollama], [{ ...ollama, pid: 2 }], false],
  ['a server that loads late', [], [ollama], false],
  ['a job that starts later', [ollama], [ollama, app(2, 'python')], true],
  ['a second server', [ollama], [ollama, { ...ollama, pid: 2 }], true],
  ['a larger job that was there first', [app(2, 'python', 9000), ollama], [app(2, 'python', 9000)], true],
  ['a smaller job beside an unknown server', [app(2, 'blender', 5), app(1, 'serve')], [app(2, 'blender', 5)], true],
])('tells whether the card is shared, given %s', (_, atIdle, later, isShared) => {
  expect(hasOtherProcess(later, findServers(atIdle))).toBe(isShared);
});
