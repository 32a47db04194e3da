import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Claims } from '../../src/batch/claims.js';
import { regradeRun } from '../../src/batch/regrade.js';
import { SILENT } from '../../src/batch/observer.js';
import { readSide } from '../../src/stats/side.js';
import { gradeDirOf, readBundle, readRun } from '../../src/bundle/reader.js';
import { loadConfig } from '../../src/config/load.js';
import { scoreTrial } from '../../src/grading/score.js';
import { describeOn } from '../support/engines.js';
import { readJson, readText, readUnpacked, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { editJson } from '../support/stored-runs.js';
import { ANSWER_TASK, writeTask } from '../support/tasks.js';

// The first test asks for 41, where the prompt asks for 42.
const FAULTY = {
  ...ANSWER_TASK,
  hidden: { 'hidden/check.sh': '[ "$(cat answer.txt)" = 41 ]\n' },
  solution: { 'answer.txt': '41\n' },
};
const CLOSING = "printf 'STATUS: done\\nTESTS: not-run\\n'";

describeOn('bubblewrap', 'regrade', (engine) => {
  const agents = {
    right: sh(`echo 42 > answer.txt; echo I wrote it.; ${CLOSING}`),
    wrong: sh('echo 41 > answer.txt'),
    boasts: sh(`echo 42 > answer.txt; echo I added a test.; ${CLOSING}`),
    crashes: sh('echo 42 > answer.txt; exit 3'),
    floods: sh('echo 42 > answer.txt; yes 0'),
  };
  let project, first, before, second;
  const copyOf = (dir) => {
    const copy = path.join(tempDir(), 'copy');
    cpSync(dir, copy, { recursive: true });
    return copy;
  };
  const regrade = async (runDir, dir = project.dir, options = {}) =>
    regradeRun(runDir, await loadConfig(path.join(dir, 'trialbox.yaml')), options);
  const outcomes = ({ trials }) => Object.fromEntries(trials.map(({ agent, outcome }) => [agent, outcome]));

  beforeAll(async () => {
    project = makeProject({ engine, config: { agents, caps: { output: '64KiB' } }, tasks: { answer: FAULTY } });
    first = await project.run();
    before = copyOf(first.runDir);
    writeTask(project.dir, 'answer', ANSWER_TASK);
    second = await project.json(['regrade', 'latest']);
  });

  test('only outcomes that the tests decided change, and the earlier grade is kept', () => {
    const stopped = { crashes: 'agent_error', floods: 'over_budget' };
    expect(outcomes(first)).toEqual({ right: 'rejected', boasts: 'rejected', wrong: 'accepted', ...stopped });
    expect(outcomes(second)).toEqual({ right: 'accepted', boasts: 'accepted', wrong: 'rejected', ...stopped });
    expect([second.exitCode, second.stderr]).toEqual([
      0,
      expect.stringContaining('5 trials graded again, 3 with another'),
    ]);
    for (const { earlierGrades, id } of second.trials)
      expect(earlierGrades).toEqual(first.trials.filter((one) => one.id === id));
    expect(second.trial('floods').score).toMatchObject({ hidden: 60, completion: 0, efficiency: 0 });
  });

  test('each grade is what a new run gets, claims included, and follows from its evidence', async () => {
    const fresh = await project.run(['--agent', 'right,boasts,wrong,crashes', '--runs', tempDir()]);
    for (const { agent, score, flags, tests } of fresh.trials) {
      const [trial, { reason, losses }] = [second.trial(agent), fresh.trial(agent).details];
      const details = readJson(gradeDirOf(trial), 'details.json');
      expect([trial, details]).toMatchObject([
        { score, flags, tests },
        { reason, losses },
      ]);
      expect(scoreTrial(details.evidence).score).toEqual(score);
    }
    expect(second.trial('boasts').flagCodes).toContain('false_claim');
    // So it pools with the new run, and no longer with the old one.
    expect(readSide(`${second.runDir},${fresh.runDir}`, '/')).toHaveLength(2);
    expect(() => readSide(`${second.runDir},${before}`, '/')).toThrow('another digest');
  });

  test('no sealed file is rewritten, and the sums cover the new grade and its tests', () => {
    const differences = execFileSync('sh', [
      '-c',
      'diff -rq "$0" "$1" | grep -v "^Only in $1.*: grades$"',
      before,
      second.runDir,
    ]);
    expect(
      String(differences)
        .match(/\S+(?= differ)/g)
        .map((file) => path.relative(second.runDir, file)),
    ).toEqual(['SHA256SUMS', 'report.html', 'summary.json']);
    const lists = readText(second.runDir, 'SHA256SUMS').match(/\S*grades\/1\/SHA256SUMS/g);
    expect(lists).toHaveLength(6);
    for (const list of ['SHA256SUMS', ...lists])
      execFileSync('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], {
        cwd: path.dirname(path.join(second.runDir, list)),
      });
    expect(readUnpacked(`${second.runDir}/grades/1/inputs/synthetic/tasks.tar.gz`)).toContain('= 42');
    expect(readRun(second.runDir)).toEqual(readRun(before));
  });

  test('a trial that is resumed afterwards goes by the corrected tests', async () => {
    const runDir = copyOf(before);
    for (const agent of ['right', 'boasts', 'floods'])
      rmSync(path.join(runDir, `trials/answer__${agent}__1/trial.json`));
    await regrade(runDir);
    cpSync(path.join(before, 'trials/answer__floods__1'), path.join(runDir, 'trials/answer__floods__1'), {
      recursive: true,
    });
    expect(outcomes(await project.json(['resume', runDir]))).toMatchObject({ right: 'accepted', wrong: 'rejected' });
  });

  test.each([
    [
      'another starting repo',
      { 'tasks/answer/repo/notes.txt': 'Other.\n' },
      'not the one that the patches were made on',
    ],
    ['another prompt', { 'tasks/answer/prompt.md': 'Write 43.' }, 'not the prompt that the agents were given'],
    ['a missing task', { 'trialbox.yaml': 'tasks: elsewhere' }, 'has no task "answer"'],
  ])('refuses %s', async (_, files, message) => {
    const runDir = copyOf(before);
    await expect(regrade(runDir, writeFiles(copyOf(project.dir), files))).rejects.toThrow(message);
    expect(readdirSync(runDir)).toEqual(readdirSync(before));
  });

  test('an imported run chooses neither the image nor the runtime', async () => {
    const runDir = writeFiles(copyOf(before), { 'imported.json': '{}' });
    editJson(runDir, 'run.json', (run) => Object.assign(run.config.sandbox, { image: 'theirs', runtime: 'theirs' }));
    expect(outcomes(await regrade(runDir))).toEqual(outcomes(second));
  });

  test('refuses a patch that was changed, and a run that is being worked on', async () => {
    const runDir = copyOf(before);
    appendFileSync(path.join(runDir, 'trials/answer__wrong__1/changes.patch'), '\n');
    await expect(regrade(runDir)).rejects.toThrow('changes.patch has changed since it was sealed');
    const claims = new Claims(runDir);
    claims.take('regrade');
    await expect(regrade(runDir).finally(() => claims.close())).rejects.toThrow('Another process is working');
  });

  test('an interrupted regrade changes no grade, and what a killed one left does not count', async () => {
    const [runDir, stop] = [copyOf(second.runDir), new AbortController()];
    const observer = { ...SILENT, onTrialEnd: () => stop.abort() };
    await expect(regrade(runDir, project.dir, { observer, signal: stop.signal })).rejects.toThrow();
    expect(readdirSync(runDir, { recursive: true }).filter((name) => name.includes('grades/2'))).toEqual([]);

    const left = path.join(runDir, 'trials/answer__right__1/grades/2');
    writeFiles(left, {
      'trial.json': readText(before, 'trials/answer__wrong__1/trial.json'),
      'details.json': '',
      stray: '',
    });
    expect(readBundle(runDir).trials.map(({ grade }) => grade)).toEqual([1, 1, 1, 1, 1]);
    const third = await regrade(runDir);
    expect([outcomes(third), existsSync(`${left}/stray`)]).toEqual([outcomes(second), false]);
    expect(third.trials[0].earlierGrades.map(({ grade }) => grade)).toEqual([undefined, 1]);
  });
});
