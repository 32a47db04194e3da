// The probe must be able to fail: these tests give it sandboxes that really lack something.
import path from 'node:path';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import {
  assertBoundaries,
  assertStillHolding,
  judgeBoundaries,
  probeBoundaries,
} from '../../src/sandbox/boundaries.js';
import { openEngine } from '../../src/sandbox/engines.js';
import { prepareRuntime } from '../../src/sandbox/runtime.js';
import { Sandbox } from '../../src/sandbox/sandbox.js';
import { ENGINES, describeIfPresent, describeOn } from '../support/engines.js';
import { readJson, tempDir, writeFiles } from '../support/files.js';
import { importBusybox, whyNoBusybox } from '../support/images.js';
import { daemonOf } from '../support/leftovers.js';
import { makeKey } from '../support/keys.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

const limits = { cpus: 1.5, memoryBytes: 2 ** 29, processes: 100, diskBytes: 2 ** 26 };
const WALLS = ['non-root', 'capabilities', 'writable-paths', 'network', 'credentials', 'hidden-tests'];
const LIMITS = ['cpu', 'memory', 'processes', 'disk'];
const gaps = (checks) => checks.filter(({ enforced }) => !enforced).map(({ name }) => name);
const agents = { mine: sh('echo 42 > answer.txt') };

async function specFor(name) {
  const engine = await openEngine(name);
  return { engine, limits, runtime: await prepareRuntime(), image: await engine.image(undefined), hide: [] };
}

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
      rlimitDataBytes: null,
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
        limits: { ...sound.limits, memoryBytes: null, rlimitDataBytes: 2 ** 29, processes: null, rlimitProcesses: 100 },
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

describeOn(['docker', 'podman', 'bubblewrap'], 'the probe', (name) => {
  test('sees hidden tests that are mounted, and limits that are looser than asked', async () => {
    const hidden = writeFiles(tempDir(), { 'test.js': '' });
    const spec = { ...(await specFor(name)), hide: [hidden] };
    const looser = { cpus: 2, memoryBytes: 2 ** 30, processes: 200, diskBytes: 2 ** 27 };
    const sandbox = await Sandbox.prepare({ ...spec, limits: looser, mounts: [{ source: hidden, target: hidden }] });
    onTestFinished(() => sandbox.destroy());
    expect(gaps((await probeBoundaries(sandbox, spec)).checks)).toEqual(['hidden-tests', ...LIMITS]);
  });
});

describeOn('bubblewrap', 'teardown', () => {
  test('has a deadline of its own when the engine hangs', async () => {
    const spec = await specFor('bubblewrap');
    let real;
    const launch = async (what) => ({
      ...(real = await spec.engine.launch(what)),
      remove: () => new Promise(() => undefined),
    });
    const sandbox = await Sandbox.prepare({ ...spec, engine: { ...spec.engine, launch } });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const destroyed = sandbox.destroy().catch((error) => error.message);
    vi.advanceTimersByTime(30_000);
    vi.useRealTimers();
    expect(await destroyed).toBe('Removing the sandbox took more than 30 s');
    await real.remove();
  });
});

describeOn(ENGINES, 'proof', (engine) => {
  test('every trial stores it, doctor shows the same, and a confidential task needs every limit', async () => {
    const confidential = { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, classification: 'confidential' } };
    const project = makeProject({ engine, config: { agents } });
    const result = await project.run(['--task', 'answer']);
    const { checks } = readJson(result.trial('mine').dir, 'boundaries.json');
    expect(checks.map(({ name }) => name)).toEqual([...WALLS, ...LIMITS]);
    // Where the tests run as an ordinary user, the host decides whether there are cgroups.
    const known = { 'bubblewrap-user': ['cpu', 'memory'], bubblewrap: process.getuid() === 0 ? [] : undefined }[engine];
    const missing = known ?? (engine === 'bubblewrap' ? gaps(checks).filter((name) => LIMITS.includes(name)) : []);
    expect(gaps(checks)).toEqual(missing);
    expect(result.trial('mine').flagCodes.includes('boundary_not_enforced')).toBe(missing.length > 0);
    expect(readJson(result.runDir, 'run.json').config.sandbox).toMatchObject({
      cpus: 2,
      memory: '4GiB',
      processes: 512,
      disk: '2GiB',
    });

    const doctor = await project.json(['doctor']);
    expect(doctor.exitCode).toBe(0);
    expect(doctor.checks.filter(({ cure }) => cure !== null).map(({ name }) => name)).toEqual(missing);

    const encryption = { recipients: [(await makeKey()).recipient] };
    const secret = await makeProject({ engine, config: { agents, encryption }, tasks: { confidential } }).run();
    if (missing.length === 0) expect(secret.trials[0].outcome).toBe('accepted');
    else
      expect([secret.exitCode, secret.error]).toEqual([
        1,
        expect.stringContaining('A confidential task needs every limit'),
      ]);
  });
});

for (const engine of ['docker', 'podman']) {
  describeIfPresent(`images on ${engine}`, inject('absent')[engine] ?? whyNoBusybox, () => {
    const taskIn = (image) => ({ answer: { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, image } } });

    test('one with no C library, git or node runs a trial', async () => {
      const image = await importBusybox(daemonOf(engine), 'localhost/trialbox-test-busybox');
      const result = await makeProject({ engine, config: { agents }, tasks: taskIn(image) }).run();
      expect(result.trial('mine').outcome).toBe('accepted');
      expect(readJson(result.runDir, 'run.json').tasks[0].image).toEqual({
        name: image,
        id: expect.stringMatching(/^sha256:/),
      });
    });

    test('one that brings a writable volume is refused', async () => {
      const image = await importBusybox(daemonOf(engine), 'localhost/trialbox-test-volume', 'VOLUME /data');
      const result = await makeProject({ engine, config: { agents }, tasks: taskIn(image) }).run();
      expect([result.exitCode, result.error]).toEqual([
        1,
        expect.stringContaining('writable-paths: also writable: /data'),
      ]);
    });

    test('sandbox.runtime reaches the daemon, and an unknown one is refused', async () => {
      const withRuntime = (runtime) => makeProject({ engine, config: { agents, sandbox: { runtime } } }).run();
      expect((await withRuntime('runc')).trial('mine').outcome).toBe('accepted');
      expect((await withRuntime('runk')).error).toMatch(/no runtime "runk".*Did you mean "run\w+"/);
    });
  });
}

describeOn('bubblewrap', 'refusals up front', () => {
  test('bubblewrap refuses a task with an image', async () => {
    const result = await makeProject({ config: { agents, sandbox: { image: 'my-image:1' } } }).run();
    expect([result.exitCode, result.error]).toEqual([
      2,
      expect.stringContaining('bubblewrap cannot run the image "my-image:1"'),
    ]);
  });

  test('a remote daemon is refused without being contacted, and auto goes on to the next engine', async () => {
    const env = { DOCKER_HOST: 'tcp://127.0.0.1:1', CONTAINER_HOST: `unix://${path.join(tempDir(), 'none.sock')}` };
    const project = makeProject({ engine: 'auto', config: { agents } });
    expect((await project.run(['--sandbox', 'docker'], { env })).error).toContain(
      'tcp://127.0.0.1:1 is a remote daemon',
    );
    expect((await project.run([], { env })).trial('mine')).toMatchObject({ outcome: 'accepted', engine: 'bubblewrap' });
  });
});
