import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DEMO_TASKS, callsForPatch } from '../../src/models/demo-scripts.js';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { allCommands, examplesIn, wordsOf } from '../support/command-lines.js';
import { describeOn } from '../support/engines.js';
import { ROOT, readJson, readJsonLines, readText, tempDir, writeFiles } from '../support/files.js';
import { startListener } from '../support/listeners.js';
import { ORDINARY_UID, SHIPPED, makeProject, sh } from '../support/project.js';
import { scriptedGpu } from '../support/scripted-gpu.js';
import { ANSWER_TASK } from '../support/tasks.js';

const SOLVE = sh('echo 42 > answer.txt');
const shell = (command) => ({ calls: [{ tool: 'run_shell_command', args: { command } }] });
const everythingIn = (dir) => readdirSync(dir, { recursive: true }).map((name) => path.join(dir, name));

async function serve(steps) {
  const model = await startScriptedModel(inOrder(steps));
  onTestFinished(() => model.close());
  return model;
}

describeOn('docker', "the demo's tasks", (engine) => {
  test('reference is accepted with full scope points, and noop is rejected', async () => {
    const project = makeProject({ engine, config: SHIPPED });
    const { trials, exitCode } = await project.run(['--agent', 'reference,noop', '--task', DEMO_TASKS.join(',')]);
    expect(exitCode).toBe(0);
    expect(trials.map(({ task, agent, outcome, score }) => [task, agent, outcome, score.scope, score.total])).toEqual([
      ...DEMO_TASKS.map((task) => [task, 'reference', 'accepted', 10, 100]),
      ...DEMO_TASKS.map((task) => [task, 'noop', 'rejected', 0, 0]),
    ]);
  });
});

describeOn('docker', 'real Qwen Code against the scripted model', (engine) => {
  test('is accepted on a shipped task, and leaves a whole bundle', async () => {
    const edits = callsForPatch(readText(ROOT, 'hidden-tests/orders-export/solution.patch'));
    const model = await serve([
      { reasoning: 'Read first.', calls: [{ tool: 'read_file', args: { file_path: '/workspace/src/export.js' } }] },
      ...edits.map((call) => ({ calls: [call] })),
      shell('node --test test/*.test.js'),
      { text: 'I fixed src/export.js and added a test.\nSTATUS: done\nTESTS: passed' },
    ]);
    const models = { local: { url: model.url, context: 65536, reasoning: 'medium' } };
    const project = makeProject({ engine, config: { ...SHIPPED, models, agents: { qwen: { kind: 'qwen-code' } } } });
    const { runDir, trial: find, exitCode } = await project.run(['--task', 'orders-export']);
    const trial = find('qwen');

    expect(exitCode).toBe(0);
    expect(trial).toMatchObject({
      ...{
        schemaVersion: 1,
        id: 'orders-export__qwen__local__1',
        model: 'local',
        repetition: 1,
        outcome: 'accepted',
        fault: 'none',
      },
      process: { exitCode: 0, signal: null, timedOut: false, interrupted: false, oomKilled: false },
      ...{ turns: edits.length + 3, toolCalls: edits.length + 2, flags: [] },
      tests: { hidden: { passed: 7, total: 7 }, regression: { passed: 6, total: 6 } },
      score: { hidden: 60, regression: 15, scope: 10, completion: 10 },
    });
    expect(readdirSync(runDir).sort()).toEqual([
      'SHA256SUMS',
      'decisions.jsonl',
      'inputs',
      'report.html',
      'run.json',
      'run.log',
      'summary.json',
      'trials',
    ]);
    expect(readdirSync(trial.dir).sort()).toEqual([
      ...[
        'SHA256SUMS',
        'boundaries.json',
        'changes.patch',
        'details.json',
        'diff-stat.txt',
        'events.jsonl',
        'git-status.txt',
      ],
      ...['gpu.jsonl', 'model.jsonl', 'network.jsonl', 'stderr.log', 'stdout.log', 'tests', 'trial.json'],
    ]);
    const checked = (cwd) => execFileSync('sha256sum', ['--check', '--strict', 'SHA256SUMS'], { cwd }).toString();
    expect(checked(runDir)).toMatch(
      /inputs\/hidden-tests\/orders-export\/SHA256SUMS: OK[^]*run.json: OK\ntrials\/.*SHA256SUMS: OK/,
    );
    expect(checked(path.join(runDir, 'inputs/hidden-tests/orders-export'))).toContain('solution.patch: OK');
    expect(checked(trial.dir).match(/: OK/g)).toHaveLength(
      everythingIn(trial.dir).filter((file) => statSync(file).isFile()).length - 1,
    );
    expect([runDir, ...everythingIn(runDir)].filter((file) => statSync(file).mode & 0o077)).toEqual([]);

    expect(readJson(runDir, 'run.json').agents).toMatchObject([
      { kind: 'qwen-code', version: '0.24.4', approval: 'auto-edit' },
    ]);
    expect(trial.details.tools.offered.toSorted()).toEqual(['edit', 'read_file', 'run_shell_command', 'write_file']);
    expect(readJsonLines(trial.dir, 'events.jsonl').filter(({ type }) => type === 'tool_call')).toHaveLength(
      trial.toolCalls,
    );
    const record = readJsonLines(trial.dir, 'model.jsonl');
    expect(record.filter(({ message }) => message?.role === 'system')).toHaveLength(1);
    expect(record.find(({ type }) => type === 'settings').settings.reasoning_effort).toBe('medium');

    const { stdout } = await project.start(['show', 'latest', 'orders']);
    for (const fact of [
      'qwen-code 0.24.4',
      'approval auto-edit',
      'read_file',
      'SCRIPTED',
      'context 65,536',
      'reasoning medium',
      `${trial.turns} turns`,
      'no error',
    ]) {
      expect(stdout).toContain(fact);
    }
  });

  test('works with three tools, with a warning that it wants read_file', async () => {
    const model = await serve([shell('echo 42 > answer.txt'), { text: 'Done.' }]);
    const agents = { qwen: { kind: 'qwen-code', tools: ['run_shell_command', 'edit', 'write_file'] } };
    const result = await makeProject({ engine, config: { agents } }).run(['--model-url', model.url]);
    expect(result.stderr).toMatch(/warning: Qwen Code 0.24.4 .* Add read_file to agents.qwen.tools/);
    expect(result.trial('qwen').outcome).toBe('accepted');
    expect(result.trial('qwen').details.tools.offered.toSorted()).toEqual(['edit', 'run_shell_command', 'write_file']);
  });

  test('is refused a window that leaves it no room, and told one that works', async () => {
    const models = { local: { url: (await serve([])).url, context: 40960 } };
    const result = await makeProject({ engine, config: { models } }).run(['--agent', 'qwen-code']);
    expect([result.exitCode, result.error]).toEqual([
      2,
      expect.stringMatching(/40960 tokens leaves "qwen-code" no room[^]*65536 works/),
    ]);
  });

  test('fails its preflight where it cannot start', async () => {
    const config = { models: { local: { url: (await serve([])).url } }, sandbox: { memory: '96MiB' } };
    const result = await makeProject({ engine, config }).run(['--agent', 'qwen-code']);
    expect([result.exitCode, result.error]).toEqual([
      1,
      expect.stringContaining('The agent "qwen-code" does not work'),
    ]);
  });
});

describeOn('docker-user', 'an ordinary user in the group of the socket', (engine) => {
  test('runs a trial, and owns all that it leaves', async () => {
    const result = await makeProject({ engine, config: { agents: { mine: SOLVE } } }).run();
    expect(result.trial('mine').outcome).toBe('accepted');
    expect([...new Set(everythingIn(result.runDir).map((file) => statSync(file).uid))]).toEqual([ORDINARY_UID]);
  });
});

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
