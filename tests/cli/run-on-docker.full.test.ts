import { execFileSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DEMO_TASKS, callsForPatch } from '../../src/models/demo-scripts.js';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { ROOT, readJson, readJsonLines, readText } from '../support/files.js';
import { ORDINARY_UID, SHIPPED, makeProject, sh } from '../support/project.js';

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
    expect(checked(runDir)).toMatch(/inputs\/\w+\/tasks.tar.gz: OK[^]*run.json: OK\ntrials\/.*SHA256SUMS: OK/);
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
