import { afterEach, expect, it, vi } from 'vitest';
import { resourceOptions } from '../../src/batch/slurm/client.js';

afterEach(() => vi.unstubAllEnvs());

const memoryOf = (resources) => resourceOptions(resources).filter((option) => option.startsWith('--mem'));

it.each([
  [{}, ['--mem=0']],
  [{ sbatch: ['--mem-bind=local'] }, ['--mem=0', '--mem-bind=local']],
  [{ mem: '64G' }, ['--mem=64G']],
  [{ sbatch: ['--mem=8G'] }, ['--mem=8G']],
  [{ sbatch: ['--mem-per-gpu=8G'] }, ['--mem-per-gpu=8G']],
  [{ shareNodes: true }, []],
  [{ shareNodes: true, mem: '8G' }, ['--mem=8G']],
])('a Slurm job with %j asks for %j', (resources, options) => {
  expect(memoryOf(resources)).toEqual(options);
});

it("leaves a Slurm job's memory to the user's own variable", () => {
  vi.stubEnv('SBATCH_MEM_PER_CPU', '2G');
  expect(memoryOf({})).toEqual([]);
});
