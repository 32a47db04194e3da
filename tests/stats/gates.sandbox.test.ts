import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { checkBaseline, exitCodeAfter, judgeGates } from '../../src/stats/gates.js';
import { wholeRun } from '../../src/stats/side.js';
import { makeBundle, times } from '../support/bundles.js';
import { describeOn } from '../support/engines.js';
import { readJson } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

const side = (setups, options) => [wholeRun(makeBundle(setups, options))];
const statuses = (setups, gates) => judgeGates(makeBundle(setups), gates).results.map(({ status }) => status);

describe('--min-score', () => {
  it.each([
    [['1', '0'], 75, 'passed'],
    [['1', '0'], 75.01, 'missed'],
    [['P', '-'], 0, 'unjudged'],
    [['0', 'P'], 80, 'missed'],
    [['0', 'P'], 60, 'unjudged'],
    [['1', '-'], 60, 'unjudged'],
  ])('%j against %d is %s', (x, minScore, status) => expect(statuses({ x }, { minScore })).toEqual([status]));

  it('holds each setup to it', () =>
    expect(statuses({ x: ['1'], y: ['0'] }, { minScore: 70 })).toEqual(['passed', 'missed']));

  it('does not pass an empty run', () => expect(statuses({}, { minScore: 0 })).toEqual(['unjudged']));
});

describe('--baseline', () => {
  it('is missed only by a significant drop', () => {
    const baseline = side({ x: times(8, '1') });
    expect(statuses({ x: [...times(6, '0'), '1', '1'] }, { baseline })).toEqual(['missed']);
    expect(statuses({ x: [...times(5, '0'), '1', '1', '1'] }, { baseline })).toEqual(['passed']);
  });

  it("does not let one setup's gain hide another's drop", () => {
    const baseline = side({ x: times(8, '1'), y: times(8, '0') });
    expect(statuses({ x: times(8, '0'), y: times(8, '1') }, { baseline })).toEqual(['missed', 'passed', 'passed']);
  });

  it('does not pass when every task was edited or excluded', () => {
    expect(statuses({ x: ['1'] }, { baseline: side({ x: ['1'] }, { digests: { t1: 'old' } }) })).toEqual(['unjudged']);
    expect(statuses({ x: ['P'] }, { baseline: side({ x: ['1'] }) })).toEqual(['unjudged']);
  });

  it('is checked against the plan', () => {
    const check = (setups) => checkBaseline(side(setups), makeBundle({ x: times(6, '-') }).run.plan);
    expect(check({ x: times(6, '1') })).toEqual([]);
    expect(check({ x: times(5, '1') })).toEqual([expect.stringContaining('no drop is significant')]);
    expect(check({ y: times(6, '1') })).toEqual([expect.stringContaining('only setup, y')]);
    expect(() => check({ y: ['1'], z: ['1'] })).toThrow(/none of this run's setups/);
    expect(() => check({ x: { other: '1', t1: 'P' } })).toThrow(/no judged trial/);
  });
});

it.each([
  [130, ['missed'], 130],
  [1, ['unjudged', 'missed'], 3],
  [1, ['passed'], 1],
  [0, ['passed', 'unjudged'], 1],
  [0, [], 0],
])('exit %i with the gates %j becomes %i', (before, gates, after) => {
  const results = gates.map((status) => ({ status }));
  expect(exitCodeAfter(before, results)).toBe(after);
});

it.each([
  ['--baseline', 'lastest'],
  ['--min-score', '101'],
  ['--min-score', 'high'],
])('run %s %s is refused before anything starts', async (...flags) => {
  const project = makeProject({ config: { agents: { noop: {} } } });
  expect(await project.run(flags)).toMatchObject({ exitCode: 2 });
  expect(existsSync(path.join(project.dir, 'runs'))).toBe(false);
});

describeOn('bubblewrap', 'two real nights', (engine) => {
  it('pass the gates and then miss them, and can be compared, reported and used for an estimate', async () => {
    const tasks = Object.fromEntries([1, 2, 3, 4, 5, 6].map((number) => [`t${number}`, ANSWER_TASK]));
    const project = makeProject({ engine, tasks, config: { agents: { mine: sh('echo 42 > answer.txt') } } });
    const good = await project.run(['--min-score', '80']);
    expect([good.exitCode, good.stderr]).toEqual([0, expect.stringContaining('--min-score passed')]);
    expect(readJson(good.runDir, 'summary.json').setups[0].acceptanceInterval).toEqual([expect.closeTo(0.61), 1]);

    makeProject({ engine, dir: project.dir, tasks: {}, config: { agents: { mine: sh('true') } } });
    const bad = await project.run(['--baseline', 'latest']);
    expect([bad.exitCode, bad.trials.length]).toEqual([3, 6]);
    expect(bad.stderr).toContain('--baseline MISSED: mine went from 100% to 0%');

    const resume = async (...flags) => (await project.json(['resume', 'latest', ...flags])).exitCode;
    expect(await resume('--baseline', 'latest')).toBe(3);
    expect(await resume('--min-score', '1')).toBe(3);
    expect(await resume('--baseline', bad.runDir)).toBe(2);

    const comparison = await project.json(['compare', good.runDir, 'latest']);
    expect(comparison).toMatchObject({ difference: 1, verdict: 'a' });
    expect(comparison.warnings).toEqual(['From B to A, the agent "mine" has other settings (command).']);
    expect((await project.start(['report', 'latest', '--format', 'junit'])).stdout).toContain('failures="6"');
    expect((await project.run(['--dry-run'])).estimate.totalMs).toBeGreaterThan(0);
    expect(readdirSync(path.join(project.dir, 'runs'))).toHaveLength(2);
  });
});
