import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { describeIfPresent } from '../support/engines.js';
import { ROOT, readJson, readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { startSlurm, whySlurmIsAbsent } from '../support/slurm.js';
import { ANSWER_TASK } from '../support/tasks.js';

const PORT = 18080;
const ASK = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify({ model: process.env.OPENAI_MODEL, messages: [{ role: 'user', content: 'work' }] }),
}).then((reply) => reply.json()).then(({ choices }) => fs.writeFileSync('answer.txt', choices[0].message.content))`;

const waitFor = (check) => vi.waitFor(check, { timeout: 120_000, interval: 250 });

/** Its agent can solve the task only by asking the model server of its own node. */
function clusterProject(repeat) {
  const serve = [process.execPath, path.join(ROOT, 'tests/support/slurm-model.mjs'), PORT];
  const project = makeProject({
    engine: 'auto',
    dir: path.join(tempDir(), `it's 100%j "shared" $HOME`),
    config: {
      repeat,
      models: { local: { url: `http://127.0.0.1:${PORT}/v1`, serve } },
      agents: { asker: { command: ['node', '-e', ASK] } },
    },
  });
  writeFiles(project.dir, { requests: '' });
  const requests = (ending) =>
    readText(project.dir, 'requests')
      .split('\n')
      .filter((line) => line.endsWith(ending));
  return { ...project, requests };
}

function expectSealed({ runDir, trials }) {
  for (const dir of [runDir, ...trials.map((trial) => trial.dir)])
    execFileSync('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], { cwd: dir });
  for (const { id } of trials) expect(readText(runDir, 'SHA256SUMS')).toContain(`trials/${id}/SHA256SUMS`);
  expect(existsSync(path.join(runDir, '.claims'))).toBe(false);
}

const outcomesOf = ({ trials }) => trials.map(({ outcome }) => outcome);

describe('--slurm with no cluster', () => {
  it('names the missing sbatch, and stores nothing', async () => {
    const project = makeProject({ config: { agents: { noop: {} } } });
    const { exitCode, stderr } = await project.start(['run', '--slurm'], { env: { PATH: tempDir() } });
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/^error: --slurm needs sbatch, which is not on PATH\.\n.*$/);
    expect(existsSync(path.join(project.dir, 'runs'))).toBe(false);
  });

  it.each([
    [['--partition', 'gpu'], '--partition needs --slurm'],
    [['--slurm', '--jobs', '0'], 'from 1 to 1000'],
    [['--slurm', '--sbatch=--array=1-9'], 'must decide that option itself'],
    [['--slurm', '--shard', '1/2'], 'cannot be used with'],
  ])('refuses %j', async (args, message) => {
    const { exitCode, stderr } = await makeProject().start(['run', ...args], { env: { PATH: tempDir() } });
    expect(stderr).toContain(message);
    expect(exitCode).toBe(2);
  });
});

describeIfPresent('a run on two Slurm nodes', whySlurmIsAbsent(), () => {
  let cluster, env;
  beforeAll(async () => {
    cluster = await startSlurm();
    env = { ...cluster.env, DOCKER_HOST: 'unix:///nonexistent', CONTAINER_HOST: 'unix:///nonexistent' };
  });
  afterAll(() => cluster?.stop());
  const queue = (...args) => cluster.slurm('squeue', '--noheader', '--array', ...args);

  it.each([
    [['--partition', 'absent'], /invalid partition/i],
    [['--gpus', 'a100:2'], /invalid generic resource/i],
  ])('stores nothing if Slurm would refuse %j', async (args, reason) => {
    const project = clusterProject(1);
    const { exitCode, error } = await project.run(['--slurm', ...args], { env });
    expect(error).toMatch(reason);
    expect(exitCode).toBe(1);
    expect(existsSync(path.join(project.dir, 'runs'))).toBe(false);
  });

  it('uses both nodes, and loses and repeats nothing when jobs are requeued', async () => {
    const project = clusterProject(4);
    writeFiles(project.dir, { 'hold-n1': '', 'hold-n2': '' });
    const options = ['--partition', 'main', '--time', '20', '--jobs', '2', '--sbatch=--comment=two words'];
    const running = project.run(['--slurm', ...options], { env });
    await waitFor(() => expect(project.requests('held').sort()).toEqual(['n1 held', 'n2 held']));
    expect(await queue('--format=%P %l %m %k')).toBe('main 20:00 0 two words\nmain 20:00 0 two words');

    // On each node, one trial waits for the model and the next for its turn.
    const jobs = (await queue('--format=%i')).split('\n');
    writeFiles(project.dir, { 'hold-n1': null, 'hold-n2': null, requests: '' });
    await cluster.slurm('scontrol', 'requeue', jobs.join(','));
    await waitFor(async () => expect(await queue('--format=%T')).toBe('PENDING\nPENDING'));
    // Slurm would keep them waiting for two minutes.
    await cluster.slurm('scontrol', 'update', `JobId=${jobs[0].split('_')[0]}`, 'StartTime=now');

    const result = await running;
    expect(result.exitCode, result.stderr).toBe(0);
    expect(outcomesOf(result)).toEqual(Array(4).fill('accepted'));
    expect(new Set(result.trials.map(({ host }) => host))).toEqual(new Set(['n1', 'n2']));
    expect(new Set(result.trials.map(({ engine }) => engine))).toEqual(new Set(['bubblewrap']));
    expect(project.requests('answered')).toHaveLength(4);
    expect(result.stderr).toContain('[4/4]');
    const shelved = result.trials.map(({ dir }) => path.join(dir, 'attempts/1/trial.json')).filter(existsSync);
    expect(shelved.map((file) => readJson(file).outcome)).toEqual(['interrupted', 'interrupted']);
    expectSealed(result);

    const logs = path.join(result.runDir, 'slurm');
    expect(statSync(logs).mode & 0o777).toBe(0o700);
    expect(readdirSync(logs)).toHaveLength(2);
    for (const name of readdirSync(logs)) {
      expect(statSync(path.join(logs, name)).mode & 0o777).toBe(0o600);
      expect(readText(logs, name)).toMatch(/starts on n\d[^]*starts again on n\d/);
    }
  });

  it('ends a race that two nodes share, once it is clear', async () => {
    const project = makeProject({
      engine: 'auto',
      tasks: Object.fromEntries(Array.from({ length: 14 }, (_, at) => [`t${at}`, ANSWER_TASK])),
      config: { agents: { good: sh('echo 42 > answer.txt'), bad: sh('true') } },
    });
    const result = await project.run(['--slurm', '--until-clear'], { env });
    expect(result.exitCode, result.stderr).toBe(0);
    expect(result.answer).toMatchObject({ verdict: 'best', setups: [{ agent: 'good' }], leads: [{ tasks: 6 }] });
    expectSealed(result);
  });

  it('cancels on Ctrl-C, shows the log of a job that dies, and finishes with resume', async () => {
    const project = clusterProject(2);
    writeFiles(project.dir, { 'hold-n1': '', 'hold-n2': '' });
    const running = project.start(['run', '--slurm', '--json'], { env, detached: true });
    await waitFor(() => expect(project.requests('held')).toHaveLength(2));
    // As a terminal does it: to the whole process group.
    process.kill(-running.pid, 'SIGINT');
    const { exitCode, stdout } = await running;
    expect(exitCode).toBe(130);
    expect(await queue()).toBe('');
    expect(outcomesOf(JSON.parse(stdout))).toEqual(['interrupted', 'interrupted']);
    expectSealed(JSON.parse(stdout));

    writeFiles(project.dir, { 'hold-n1': null, 'hold-n2': null, 'break-n1': '' });
    const resume = (...args) => project.json(['resume', 'latest', '--slurm', ...args], { env });
    const broken = await resume('--partition', 'single', '--jobs', '1');
    expect(broken.stderr).toMatch(/ended early: failed on n1\. Its log, .*slurm\/.*-1\.log, ends:[^]*no GPU on n1/);
    expect(broken.exitCode).toBe(1);

    // The job on the good node does the other one's share too.
    writeFiles(project.dir, { requests: '' });
    const finished = await resume('--min-score', '100');
    expect(finished.stderr).toContain('--min-score MISSED');
    expect(finished.exitCode).toBe(3);
    expect(finished.stderr).toMatch(/warning: The Slurm job \S+ ended early: failed on n1/);
    expect(finished.trials.map(({ outcome, host }) => `${outcome} ${host}`)).toEqual(['accepted n2', 'accepted n2']);
    expectSealed(finished);
  });
});
