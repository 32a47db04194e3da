// The model server, the engine or the disk fails in the middle of a run.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import Docker from 'dockerode';
import { execa } from 'execa';
import { expect, inject, onTestFinished, test } from 'vitest';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { describeIfPresent, describeOn } from '../support/engines.js';
import { ROOT, readJson, readText, tempDir } from '../support/files.js';
import { importBusybox, whyNoBusybox } from '../support/images.js';
import { processesWith, uniqueSeconds } from '../support/leftovers.js';
import { startListener } from '../support/listeners.js';
import { makeProject, sh } from '../support/project.js';
import { eventually, printed } from '../support/waiting.js';

const SOLVE = 'echo 42 > answer.txt';
const STEPS = [{ calls: [{ tool: 'run_shell_command', args: { command: SOLVE } }] }, { text: 'Done.' }];
const notRoot = process.getuid() === 0 ? null : 'this needs root';
const outcomes = (trials) => trials.map(({ outcome }) => outcome);

/** A scripted model that dies on the second trial's first request. */
async function dyingModel() {
  let trials = 0;
  const model = await startScriptedModel((request) => {
    if (request.tools.length > 0 && request.messages.length === 2 && ++trials === 2) void model.close();
    return inOrder(STEPS)(request);
  });
  return model;
}

describeOn('bubblewrap', 'a failing model server', () => {
  const quick = { repeat: 4, retries: 1, watchdog: { providerFaults: 1 } };

  test('pauses the batch while it is dead, and only the trial that met it is retried', async () => {
    const { url } = await dyingModel();
    const child = makeProject({ config: { ...quick, models: { local: { url } } } }).start(['run', '--json']);
    await printed(child, 'The run pauses');
    const revived = await startScriptedModel(inOrder(STEPS), Number(new URL(url).port));
    onTestFinished(() => revived.close());
    const { stdout, exitCode } = await child;

    const { trials } = JSON.parse(stdout);
    expect([exitCode, outcomes(trials)]).toEqual([0, Array(4).fill('accepted')]);
    expect(trials.map(({ attempt }) => attempt)).toEqual([1, 2, 1, 1]);
    expect(readJson(trials[1].dir, 'attempts/1/trial.json')).toMatchObject({ outcome: 'provider_error', score: null });
  });

  test('that stays dead ends the run without burning through it, and resume finishes', async () => {
    const { url } = await dyingModel();
    const project = makeProject({ config: { ...quick, pause: '1s', models: { local: { url } } } });
    const stopped = await project.run();
    expect([stopped.exitCode, outcomes(stopped.trials)]).toEqual([1, ['accepted', 'provider_error']]);
    expect(stopped.stderr).toContain('has been down for');

    const revived = await startScriptedModel(inOrder(STEPS), Number(new URL(url).port));
    onTestFinished(() => revived.close());
    expect(outcomes((await project.json(['resume', 'latest'])).trials)).toEqual(Array(4).fill('accepted'));
  });

  test('that refuses everything gets its retries, and then the trial is excluded until asked for again', async () => {
    let isBroken = true;
    const model = await startScriptedModel((request) =>
      isBroken ? { error: { status: 500, message: 'broken' } } : inOrder(STEPS)(request),
    );
    onTestFinished(() => model.close());
    const project = makeProject({
      config: {
        ...quick,
        repeat: 1,
        retries: 2,
        models: { local: { url: model.url } },
        agents: { builtin: {}, noop: {} },
      },
    });
    const result = await project.run();
    expect(result.exitCode).toBe(1);
    expect(result.trial('builtin')).toMatchObject({ outcome: 'provider_error', attempt: 3, score: null });
    expect(readdirSync(path.join(result.trial('builtin').dir, 'attempts'))).toEqual(['1', '2']);
    expect(result.trial('noop')).toMatchObject({ outcome: 'rejected', attempt: 1 });

    isBroken = false;
    expect((await project.json(['resume', 'latest'])).trial('builtin').attempt).toBe(3);
    expect((await project.json(['resume', 'latest', '--retry-excluded'])).trial('builtin')).toMatchObject({
      outcome: 'accepted',
      attempt: 4,
    });
  });
});

describeOn('bubblewrap', 'two models', () => {
  test('one that is down when its turn comes pauses the batch too', async () => {
    const second = await startScriptedModel(inOrder(STEPS));
    let closed;
    const first = await startScriptedModel((request) => {
      if (request.tools.length > 1) closed ??= second.close();
      return inOrder(STEPS)(request);
    });
    const child = makeProject({ config: { models: { first: { url: first.url }, second: { url: second.url } } } }).start(
      ['run', '--json'],
    );
    await printed(child, 'The run pauses');
    const revived = await startScriptedModel(inOrder(STEPS), Number(new URL(second.url).port));
    onTestFinished(() => Promise.all([first.close(), revived.close()]));
    expect(outcomes(JSON.parse((await child).stdout).trials)).toEqual(['accepted', 'accepted']);
  });

  test('a key that is a common word spoils nothing, and is masked in a serve command', async () => {
    const { url, close } = await startScriptedModel(inOrder(STEPS));
    onTestFinished(close);
    const models = {
      scripted: { url, apiKeyEnv: 'KEY' },
      later: { url, serve: 'exit 1 --key scripted', apiKeyEnv: 'KEY' },
    };
    const result = await makeProject({ config: { models } }).run([], { env: { KEY: 'scripted' } });
    expect(result.trial('builtin')).toMatchObject({ outcome: 'accepted', server: { kind: 'scripted' } });
    expect(readJson(result.runDir, 'run.json').config.models.later.serve).toBe('exit 1 --key [secret]');
  });
});

describeOn('bubblewrap', 'a sandbox that the host kills', () => {
  test("is the harness's fault", async () => {
    const seconds = uniqueSeconds();
    const child = makeProject({ config: { agents: { mine: sh(`sleep ${seconds}`) } } }).start(['run', '--json']);
    await eventually(() => processesWith(`sleep\0${seconds}`).length > 0);
    const children = readText(`/proc/${child.pid}/task/${child.pid}/children`).trim().split(' ');
    process.kill(Number(processesWith('--unshare-net').find((pid) => children.includes(pid))), 'SIGKILL');
    expect(outcomes(JSON.parse((await child).stdout).trials)).toEqual(['harness_error']);
  });
});

describeOn('bubblewrap', 'models with a serve command', () => {
  test('load once each, one after the other, and one that cannot start costs only its own trials', async () => {
    const [log, free] = [path.join(tempDir(), 'log'), await startListener('')];
    free.close();
    const program = `const { inOrder, startScriptedModel } = await import(process.argv[1]);
      const note = (word) => fs.appendFileSync(process.argv[2], word + ' ' + process.argv[3] + '\\n');
      process.on('SIGTERM', () => process.exit(note('stop')));
      note('start');
      await startScriptedModel(inOrder(${JSON.stringify(STEPS)}), ${free.port});`;
    const serve = (name) => [
      process.execPath,
      '--input-type=module',
      '-e',
      `import fs from 'node:fs'; ${program}`,
      path.join(ROOT, 'dist/models/scripted.js'),
      log,
      name,
    ];
    const url = `http://${free.address}/v1`;
    const models = {
      first: { url, serve: serve('first') },
      broken: { url, serve: 'echo out of VRAM; exit 1' },
      last: { url, serve: serve('last') },
    };
    const { trials, exitCode, stderr } = await makeProject({ config: { models, repeat: 2 } }).run();

    expect(trials.map(({ model, outcome }) => `${model} ${outcome}`)).toEqual([
      'first accepted',
      'first accepted',
      'last accepted',
      'last accepted',
    ]);
    expect(readText(log)).toBe('start first\nstop first\nstart last\nstop last\n');
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/out of VRAM[^]*2 trials did not finish/)]);
  });
});

describeIfPresent('a full disk', notRoot ?? inject('absent').bubblewrap, () => {
  test('stops the batch cleanly, and resume finishes it once there is room', async () => {
    const runs = tempDir();
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=120m', 'tmpfs', runs]);
    onTestFinished(() => void execFileSync('umount', [runs]));
    const project = makeProject({
      config: { runs, repeat: 6, agents: { mine: sh(`sleep 1.02; seq 100000; ${SOLVE}`) } },
    });
    const child = project.start(['run', '--json']);
    await printed(child, '[1/6]');
    await execa('sh', ['-c', 'cat /dev/zero > "$0"', path.join(runs, 'filler')], { reject: false });
    const { exitCode, stderr } = await child;
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/disk[^]*did not finish/)]);
    expect(stderr).not.toMatch(/\n +at /);

    rmSync(path.join(runs, 'filler'));
    const resumed = await project.json(['resume', 'latest']);
    expect([resumed.exitCode, outcomes(resumed.trials)]).toEqual([0, Array(6).fill('accepted')]);
    expect(new Set(resumed.trials.map(({ dir }) => readText(dir, 'stdout.log').length))).toEqual(new Set([588_895]));
  });
});

describeIfPresent('a Docker daemon that restarts', notRoot ?? inject('absent').docker ?? whyNoBusybox, () => {
  test('is a harness fault, pauses the batch, and loses no trial', { timeout: 300_000 }, async () => {
    const dir = tempDir();
    const socketPath = path.join(dir, 'docker.sock');
    const api = new Docker({ socketPath, host: undefined });
    const start = async () => {
      const places = [
        '-H',
        `unix://${socketPath}`,
        '--data-root',
        `${dir}/data`,
        '--exec-root',
        `${dir}/exec`,
        '--pidfile',
        `${dir}/pid`,
      ];
      const flags = ['--bridge=none', '--iptables=false', '--ip-forward=false', '--ip-masq=false'];
      const daemon = execa('dockerd', [...places, ...flags], {
        reject: false,
        stdio: 'ignore',
        forceKillAfterDelay: false,
      });
      await eventually(() => api.ping().catch(() => false));
      return { stop: () => (daemon.kill(), daemon) };
    };
    let daemon = await start();
    onTestFinished(async () => {
      await daemon.stop();
      await execa('sh', ['-c', 'findmnt -rn -o TARGET | grep "^$0/" | sort -r | xargs -r umount', dir]);
    }, 60_000);
    const sandbox = { image: await importBusybox(api, 'localhost/trialbox-test-busybox') };
    const project = makeProject({
      engine: 'docker',
      config: { sandbox, repeat: 2, retries: 2, agents: { mine: sh(`sleep 4.03 & wait; ${SOLVE}`) } },
    });
    const child = project.start(['run', '--json'], { env: { DOCKER_HOST: `unix://${socketPath}` } });
    const paused = printed(child, 'The run pauses');
    await eventually(() => processesWith('sleep\x004.03').length > 0);
    await daemon.stop();
    await paused;
    daemon = await start();

    const { trials } = JSON.parse((await child).stdout);
    expect(outcomes(trials)).toEqual(['accepted', 'accepted']);
    const earlier = trials.filter(({ dir: trialDir }) => existsSync(path.join(trialDir, 'attempts/1/trial.json')));
    expect(earlier.length).toBeGreaterThan(0);
    for (const trial of earlier) expect(readJson(trial.dir, 'attempts/1/trial.json').outcome).toBe('harness_error');
    expect(await api.listContainers({ all: true })).toEqual([]);
  });
});
