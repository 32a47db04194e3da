import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, cpSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { appendDecision } from '../../../src/bundle/decisions.js';
import { applyPruning, planPruning } from '../../../src/bundle/prune.js';
import { readRun } from '../../../src/bundle/reader.js';
import { sealRun } from '../../../src/bundle/run-folder.js';
import { startAttempt } from '../../../src/bundle/trial-folder.js';
import { SecretMask } from '../../../src/common/secrets.js';
import { readText, writeFiles } from '../../support/files.js';
import {
  ACCEPTED,
  FORMAT_1,
  REJECTED,
  check,
  copyRun,
  editJson,
  filesIn,
  forgeSums,
} from '../../support/stored-runs.js';

const UNSUMMED = ['run.log', 'summary.json', 'decisions.jsonl'];
const summed = filesIn(FORMAT_1).filter((file) => !UNSUMMED.includes(file));

test('a stored run passes, with both verdicts worked out again', async () => {
  expect(await check(FORMAT_1)).toMatchObject({
    ok: true,
    files: { intact: summed.length - 1, pruned: 0 },
    verdicts: { recomputed: 2 },
    signature: { status: 'none' },
    notes: [expect.stringMatching(/only accidents/)],
  });
});

test('each summed file is named alone when it changes, and when it is gone', async () => {
  const runDir = copyRun();
  for (const file of summed) {
    const bytes = readFileSync(path.join(runDir, file));
    appendFileSync(path.join(runDir, file), 'x');
    expect((await check(runDir)).found).toEqual([`changed ${file}`]);
    writeFiles(runDir, { [file]: null });
    expect((await check(runDir)).found).toEqual([`missing ${file}`]);
    writeFiles(runDir, { [file]: bytes });
  }
});

test('added files and links are named wherever they are, and none is followed', async () => {
  const runDir = copyRun();
  const added = ['.hidden', 'inputs/x', 'signatures/key.pub', `${ACCEPTED}/details.json.age`, 'trials/new/trial.json'];
  writeFiles(runDir, Object.fromEntries(added.map((file) => [file, '{}'])));
  mkdirSync(path.join(runDir, 'slurm'));
  symlinkSync('../run.json', path.join(runDir, 'slurm/link'));
  execFileSync('mkfifo', [path.join(runDir, 'pruned.jsonl')]);
  rmSync(path.join(runDir, REJECTED, 'trial.json'));
  symlinkSync(path.join(FORMAT_1, REJECTED, 'trial.json'), path.join(runDir, REJECTED, 'trial.json'));
  expect((await check(runDir)).found.sort()).toEqual([
    ...[...added, 'slurm/link', 'pruned.jsonl'].sort().map((file) => `added ${file}`),
    `changed ${REJECTED}/trial.json`,
  ]);
});

test('what no sum covers may grow or go, except the decisions', async () => {
  const runDir = copyRun();
  appendDecision(runDir, { trial: 'answer__noop__1', decision: 'exclude', author: 'a', reason: 'b' });
  writeFiles(runDir, { 'run.log': 'more', 'report.html': 'x', 'audit.json': '{}', 'slurm/1.log': 'x' });
  expect((await check(runDir)).found).toEqual([]);
  appendFileSync(path.join(runDir, 'decisions.jsonl'), '{"cut');
  expect((await check(runDir)).notes).toContainEqual(expect.stringMatching(/1 line of decisions.jsonl cannot/));
  writeFiles(runDir, { 'run.log': null, 'summary.json': null, 'decisions.jsonl': null });
  expect((await check(runDir)).found).toEqual(['missing decisions.jsonl']);
});

test("a trial's forged list shows in the run's, and a list that leads outside is not followed", async () => {
  const runDir = copyRun();
  writeFiles(runDir, { [`${ACCEPTED}/stdout.log`]: 'other' });
  forgeSums(runDir, ACCEPTED);
  const outside = `../${path.basename(runDir)}/run.json`;
  appendFileSync(
    path.join(runDir, 'SHA256SUMS'),
    `${/^(\w+) {2}run\.json/m.exec(readText(runDir, 'SHA256SUMS'))[1]}  ${outside}\n`,
  );
  expect((await check(runDir)).found).toEqual([`missing ${outside}`, `changed ${ACCEPTED}/SHA256SUMS`]);
});

describe('with every sum forged', () => {
  const forged = async (dir, file, change) => {
    const runDir = copyRun();
    editJson(runDir, `${dir}/${file}`, change);
    forgeSums(runDir, dir, '');
    return (await check(runDir)).problems.map(({ kind, file, detail }) => `${kind} ${file}: ${detail}`);
  };

  test.each([
    [REJECTED, (trial) => (trial.score.total = 100), /parts of its score/],
    [REJECTED, (trial) => Object.assign(trial.score, { total: 60, hidden: 60 }), /is 60, and its evidence gives 0/],
    [REJECTED, (trial) => Object.assign(trial, { outcome: 'accepted', fault: 'none' }), /not every test passed/],
    [REJECTED, (trial) => (trial.tests.hidden.passed = 1), /1\/1 hidden tests, and its evidence 0\/1/],
    [REJECTED, (trial) => (trial.fault = 'harness'), /cannot have the fault/],
    [REJECTED, (t) => Object.assign(t, { outcome: 'harness_error', fault: 'harness', score: null }), /was graded/],
    [REJECTED, (trial) => (trial.agent = 'builtin'), /agent is not the one in the plan/],
    [ACCEPTED, (trial) => Object.assign(trial, { outcome: 'rejected', fault: 'agent' }), /not give the outcome/],
    [ACCEPTED, (trial) => (trial.agentMs = 1), /its time/],
    [ACCEPTED, (trial) => delete trial.outcome, /is damaged/],
  ])('a record that its evidence does not give is named: %s %$', async (dir, change, detail) => {
    const [problem, ...others] = await forged(dir, 'trial.json', change);
    expect([problem.split(':')[0], others]).toEqual([`disagrees ${dir}/trial.json`, []]);
    expect(problem).toMatch(detail);
  });

  test('the evidence cannot be dropped, nor an empty patch accepted', async () => {
    const runDir = copyRun();
    writeFiles(runDir, { [`${REJECTED}/details.json`]: null, [`${ACCEPTED}/changes.patch`]: '' });
    forgeSums(runDir, ACCEPTED, REJECTED, '');
    expect((await check(runDir)).found).toEqual([
      `disagrees ${ACCEPTED}/details.json`,
      `missing ${REJECTED}/details.json`,
    ]);
  });

  test('a trial that is gone shows in the summary', async () => {
    const runDir = copyRun();
    rmSync(path.join(runDir, REJECTED), { recursive: true });
    forgeSums(runDir, '');
    expect((await check(runDir)).found).toEqual(['disagrees summary.json']);
  });
});

test.each([
  ['a figure', (text) => text.replace('"accepted": 0', '"accepted": 1')],
  ['no setups', () => '{ "setups": [] }'],
  ['no JSON', () => '{'],
])('a summary with %s is named', async (_, change) => {
  const runDir = copyRun();
  writeFiles(runDir, { 'summary.json': change(readText(runDir, 'summary.json')) });
  expect((await check(runDir)).found).toEqual(['disagrees summary.json']);
});

describe('an unfinished run', () => {
  const unseal = (runDir) =>
    writeFiles(runDir, { SHA256SUMS: readText(runDir, 'SHA256SUMS').replace(/^.*trials\/.*\n/gm, '') });

  test('passes after a kill, and its finished trials are still checked', async () => {
    const runDir = unseal(copyRun());
    writeFiles(runDir, { 'summary.json': null, [`${REJECTED}/trial.json`]: null, [`${REJECTED}/SHA256SUMS`]: null });
    const { found, notes } = await check(runDir);
    expect([found, notes.join()]).toEqual([[], expect.stringMatching(/was killed.*answer__noop__1/)]);
    writeFiles(runDir, { [`${ACCEPTED}/stdout.log`]: 'other' });
    expect((await check(runDir)).found).toEqual([`changed ${ACCEPTED}/stdout.log`]);
  });

  test('is told from a closed run with trials slipped in', async () => {
    expect((await check(unseal(copyRun()))).found).toEqual(
      [ACCEPTED, REJECTED].map((dir) => `added ${dir}/SHA256SUMS`),
    );
  });

  test('passes while a sealed trial is tried again, and afterwards', async () => {
    const runDir = copyRun();
    const claims = path.join(runDir, '.claims');
    mkdirSync(claims);
    symlinkSync('owner', path.join(claims, 'answer__noop__1.1'));
    const { writer } = await startAttempt(path.join(runDir, REJECTED), new SecretMask([]));
    expect((await check(runDir)).found).toEqual([]);
    for (const name of ['details.json', 'changes.patch']) writer.text(name, readText(FORMAT_1, REJECTED, name));
    await writer.seal('trial.json', JSON.parse(readText(FORMAT_1, REJECTED, 'trial.json')));
    expect((await check(runDir)).found).toEqual([]);
    await sealRun(runDir, readRun(runDir));
    rmSync(claims, { recursive: true });
    writeFiles(runDir, { [`${REJECTED}/attempts/1/stdout.log`]: 'other' });
    expect((await check(runDir)).found).toEqual([`changed ${REJECTED}/attempts/1/stdout.log`]);
  });

  test('cannot be faked by removing a record or swapping folders', async () => {
    const runDir = copyRun();
    writeFiles(runDir, { 'summary.json': null });
    renameSync(path.join(runDir, REJECTED), path.join(runDir, '../aside'));
    expect((await check(runDir)).found).toEqual([`missing ${REJECTED}/SHA256SUMS`]);
    cpSync(path.join(runDir, ACCEPTED), path.join(runDir, REJECTED), { recursive: true });
    expect((await check(unseal(runDir))).found).toEqual([`disagrees ${REJECTED}/trial.json`]);
  });
});

test('a newer format asks for an update', async () => {
  const runDir = copyRun();
  editJson(runDir, 'run.json', (run) => (run.schemaVersion = 99));
  forgeSums(runDir, '');
  await expect(check(runDir)).rejects.toThrow(/format 99[^]*Update trialbox/);
});

test('a file in the place of the regrades is named', async () => {
  expect((await check(writeFiles(copyRun(), { grades: '' }))).found).toEqual(['added grades']);
});

test('pruning takes the draft of a page that a kill left', async () => {
  const runDir = writeFiles(copyRun(), { [`.draft-${randomUUID()}`]: 'source code' });
  applyPruning(planPruning(runDir, { public: 0, synthetic: 0, internal: 0 }, Infinity));
  expect((await check(runDir)).found).toEqual([]);
});
