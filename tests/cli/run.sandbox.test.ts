import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { allCommands, examplesIn, wordsOf } from '../support/command-lines.js';
import { describeOn } from '../support/engines.js';
import { readJson, readJsonLines, readText, tempDir, writeFiles } from '../support/files.js';
import { startListener } from '../support/listeners.js';
import { makeProject, sh } from '../support/project.js';
import { scriptedGpu } from '../support/scripted-gpu.js';
import { ANSWER_TASK } from '../support/tasks.js';

describeOn('bubblewrap', 'the commands', () => {
  test('demo shows good and bad outcomes with their reasons, and list and show read it back', async () => {
    const project = makeProject({ tasks: {} });
    const { trials, runDir, exitCode, stderr } = await project.json(['demo']);
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining('are scripted')]);
    expect(trials.slice(0, 4).map(({ model, score }) => [model, score.total])).toEqual(
      Array(4).fill(['scripted-careful', 100]),
    );
    expect(trials.slice(4)).toMatchObject([
      { task: 'candidates-pagination', outcome: 'accepted', score: { scope: 6 } },
      {
        task: 'activities-import',
        outcome: 'rejected',
        tests: { hidden: { passed: 4, total: 5 }, regression: { passed: 12, total: 12 } },
        score: { efficiency: 0 },
      },
      { task: 'orders-export', outcome: 'rejected', tests: { hidden: { passed: 4, total: 7 } } },
      { task: 'people-list', outcome: 'rejected', score: { total: 0 } },
    ]);
    expect(trials[5].flags).toContainEqual({ code: 'git_browsing' });

    expect((await project.json(['list'])).runs).toMatchObject([{ runDir, accepted: 5, counted: 8 }]);
    for (const name of ['latest', runDir, path.basename(runDir)])
      expect(await project.json(['show', name])).toMatchObject({ runDir, trials });
    const { stdout } = await project.start(['show', 'latest']);
    expect(stdout).toMatch(
      /public names are gone: toSummary[^]*the patch is empty[^]*1 +builtin\/scripted-careful[^]*2 +builtin\/scripted-hasty/,
    );

    for (const { command } of allCommands().filter(({ words }) => /^(show|compare|decide)$/.test(words.join()))) {
      const [example] = examplesIn(command);
      expect((await project.start(wordsOf(example).slice(1))).exitCode, example).toBe(0);
    }
  });

  test("an agent's escape codes reach the terminal as text, and its words stay out of trial.json", async () => {
    const project = makeProject({
      config: { agents: { mine: sh(`touch "$(printf 'a\\033[2Jb')"; printf 'zebra \\033]0;title\\007\\r'x`) } },
    });
    const trial = (await project.run()).trial('mine');
    const { stdout } = await project.start(['show', 'latest', trial.id]);
    expect(stdout).toContain('zebra \\u001b]0;title\\u0007\\u000dx');
    expect(stdout).not.toContain('\x1b');
    expect(readText(trial.dir, 'trial.json')).not.toMatch(/zebra|2Jb/);
  });

  test("the scripted GPU is sampled on the trial's clock, and with none the run says so", async () => {
    const bin = scriptedGpu();
    onTestFinished(() => rmSync(bin, { recursive: true }));
    const project = makeProject({ config: { agents: { mine: sh('sleep 4; echo 42 > answer.txt') } } });
    const trial = (await project.run([], { env: { PATH: `${bin}:${process.env.PATH}` } })).trial('mine');
    const samples = readJsonLines(trial.dir, 'gpu.jsonl');
    expect(samples.length).toBeGreaterThanOrEqual(2);
    expect(samples.filter(({ time }) => time < trial.startedAt || time > trial.endedAt)).toEqual([]);
    expect(trial.gpu).toMatchObject({
      peakVramMiB: Math.max(...samples.map(({ vramUsedMiB }) => vramUsedMiB)),
      shared: false,
    });
    expect(trial.gpu.energyJ).toBeGreaterThan(0);
    expect((await project.start(['show', 'latest', trial.id])).stdout).toContain('Scripted GPU');

    const broken = writeFiles(tempDir(), { 'nvidia-smi': '#!/bin/sh\necho "No devices were found"; exit 6\n' });
    execFileSync('chmod', ['+x', `${broken}/nvidia-smi`]);
    const without = await project.run(['--agent', 'noop'], { env: { PATH: `${broken}:${process.env.PATH}` } });
    expect(without.stderr).toMatch(/GPU/);
    expect(without.trial('noop').gpu === null).toBe(readJson(without.runDir, 'run.json').gpus.length === 0);
  });
});

describe('one clear message before any trial starts', () => {
  async function refusal(project, args = [], options = {}) {
    const { exitCode, stderr } = await project.start(['run', ...args], options);
    expect(stderr.match(/^error: /gm)).toHaveLength(1);
    expect(stderr).not.toMatch(/\n +at /);
    expect(existsSync(path.join(project.dir, 'runs'))).toBe(false);
    return `${exitCode} ${stderr.slice(stderr.indexOf('error: '))}`;
  }

  test('a missing engine', async () => {
    const bin = tempDir();
    symlinkSync(process.execPath, path.join(bin, 'node'));
    const env = { PATH: bin, DOCKER_HOST: `unix://${bin}/docker.sock`, CONTAINER_HOST: `unix://${bin}/podman.sock` };
    const message = await refusal(makeProject({ engine: 'docker' }), ['--agent', 'noop'], { env });
    expect(message).toMatch(
      /^1 error: The docker engine cannot be used.\n.*nothing answers at .*docker.sock.*Install and start Docker/,
    );
  });

  test('a misspelt key', async () => {
    const message = await refusal(makeProject({ config: { sandbox: { memroy: '1GiB' } } }));
    expect(message).toMatch(/^2 error: trialbox.yaml:\d+: unknown key "sandbox.memroy". Did you mean "memory"\?$/);
  });

  test('a task without a prompt', async () => {
    const project = makeProject({ tasks: { answer: { ...ANSWER_TASK, prompt: null } } });
    expect(await refusal(project, ['--agent', 'noop'])).toMatch(
      /^2 error: .*tasks\/answer\/prompt.md is missing.\nWrite there/,
    );
  });

  test('an agent with no model, an unknown task and a bad flag', async () => {
    const project = makeProject();
    expect(await refusal(project)).toMatch(/^2 error: The agent "builtin" needs a model.\nAdd --model-url/);
    expect(await refusal(project, ['--task', 'anwser'])).toMatch(/^2 .*\nDid you mean "answer"\?/);
    expect(await refusal(project, ['--repeat', 'twice'])).toMatch(/^2 .*Give a whole number/);
  });

  test('internal code for a model on another host', async () => {
    const project = makeProject({ tasks: { answer: { ...ANSWER_TASK, spec: { tests: ANSWER_TASK.spec.tests } } } });
    expect(await refusal(project, ['--model-url', 'http://models.invalid/v1'])).toMatch(
      /^2 .*not cleared for answer \(internal\)[^]*models.local.clearance/,
    );
  });

  describeOn('bubblewrap', 'with an engine', () => {
    test('a dead model server', async () => {
      const { address, close } = await startListener('');
      close();
      expect(await refusal(makeProject(), ['--model-url', `http://${address}/v1`])).toMatch(
        new RegExp(`^1 error: .*${address}`),
      );
    });

    test('a command that the sandbox does not have', async () => {
      const message = await refusal(makeProject({ config: { agents: { mine: { command: ['my-agent'] } } } }));
      expect(message).toMatch(/^2 error: agents.mine.command: there is no program "my-agent"[^]*agents.mine.kit/);
    });
  });
});
