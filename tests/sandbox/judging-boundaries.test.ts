import { describe, expect, test } from 'vitest';
import { assertBoundaries, assertStillHolding, judgeBoundaries } from '../../src/sandbox/boundaries.js';

const limits = { cpus: 1.5, memoryBytes: 2 ** 29, processes: 100, diskBytes: 2 ** 26 };
const gaps = (checks) => checks.filter(({ enforced }) => !enforced).map(({ name }) => name);

describe('judging what the probe saw', () => {
  const sound = {
    uid: 1000,
    hostRootUid: 65534,
    uidMap: '1000 60999 1',
    capabilities: ['0000', '0000', '0000'],
    noNewPrivileges: '1',
    writable: ['/workspace', '/tmp'],
    interfaces: ['lo'],
    reachedHost: false,
    visibleHostPaths: [],
    env: ['PATH=/bin'],
    scratchBytes: limits.diskBytes,
    limits: {
      memoryBytes: limits.memoryBytes,
      processes: 100,
      cpus: 1.5,
      watchedMemoryBytes: null,
      rlimitProcesses: null,
    },
  };
  const judge = (change) =>
    judgeBoundaries({ ...sound, ...change }, { limits, hiddenPaths: ['/srv/hidden'], hostEnv: ['TOKEN=abc123'] });

  test.each([
    [{}, []],
    [{ uid: 0 }, ['non-root']],
    [{ hostRootUid: 1000 }, ['non-root']],
    [{ uid: 65534, uidMap: '0 1000 1\n1 100000 65536' }, []],
    [{ capabilities: ['0000', '0400', '0000'] }, ['capabilities']],
    [{ capabilities: [null, null, null] }, ['capabilities']],
    [{ noNewPrivileges: '0' }, ['capabilities']],
    [{ writable: ['/', '/workspace'] }, ['writable-paths']],
    [{ interfaces: ['lo', 'eth0'] }, ['network']],
    [{ reachedHost: true }, ['network']],
    [{ env: ['TOKEN=abc123'] }, ['credentials']],
    [{ visibleHostPaths: ['/srv/.ssh'] }, ['credentials']],
    [{ visibleHostPaths: ['/srv/hidden'] }, ['hidden-tests']],
    [{ scratchBytes: 2 ** 33 }, ['disk']],
    [{ limits: { ...sound.limits, cpus: 4, memoryBytes: 2 ** 34 } }, ['cpu', 'memory']],
    [
      {
        limits: {
          ...sound.limits,
          memoryBytes: null,
          watchedMemoryBytes: 2 ** 29,
          processes: null,
          rlimitProcesses: 100,
        },
      },
      ['memory'],
    ],
    [{ limits: { ...sound.limits, processes: null, rlimitProcesses: 4096 } }, ['processes']],
  ])('%j leaves the gaps %j', (change, expected) => expect(gaps(judge(change))).toEqual(expected));

  test('a leaked variable is named, and its value is not', () => {
    expect(judge({ env: ['TOKEN=abc123'] }).find(({ name }) => name === 'credentials').detail).toBe(
      'it can see: TOKEN',
    );
  });

  test('a broken wall bars every task, and a missing limit only a confidential one', () => {
    const engine = { name: 'docker', limitsCure: 'The cure.' };
    const [noWall, noLimit] = [{ checks: judge({ uid: 0 }) }, { checks: judge({ scratchBytes: 2 ** 33 }) }];
    expect(() => assertBoundaries(noWall, 'public', engine)).toThrow(/non-root/);
    expect(() => assertBoundaries(noLimit, 'internal', engine)).not.toThrow();
    expect(() => assertBoundaries(noLimit, 'confidential', engine)).toThrow(/disk[^]*The cure/);
    expect(() => assertStillHolding(noLimit, noLimit)).not.toThrow();
    expect(() => assertStillHolding(noLimit, { checks: judge({}) })).toThrow(/disk/);
  });
});
