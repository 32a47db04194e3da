// A bundle of each format, as its release stored it. These files never change.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { BUNDLE_FORMAT } from '../../src/bundle/layout.js';
import { describeOn } from '../support/engines.js';
import { ROOT, readJson, readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject } from '../support/project.js';

const FIXTURES = path.join(ROOT, 'tests/fixtures/bundles');
const ACCEPTED = 'answer__builtin__scripted__1';
const project = () => makeProject({ tasks: {} });

function copyOf(format) {
  const dir = path.join(tempDir(), 'runs', 'stored');
  cpSync(path.join(FIXTURES, format), dir, { recursive: true });
  return dir;
}

test('there is one for every format', () => {
  expect(readdirSync(FIXTURES)).toEqual(Array.from({ length: BUNDLE_FORMAT }, (_, at) => `format-${at + 1}`));
});

describe.each(readdirSync(FIXTURES))('%s', (format) => {
  test('is intact, and opens whole', async () => {
    const runDir = copyOf(format);
    const { trials } = await project().json(['show', runDir]);
    expect(trials.map(({ id, outcome, score }) => [id, outcome, score.total])).toEqual([
      [ACCEPTED, 'accepted', 100],
      ['answer__noop__1', 'rejected', 0],
    ]);
    for (const { dir, ...trial } of trials) expect(trial).toMatchObject(readJson(dir, 'trial.json'));
    for (const cwd of [runDir, ...trials.map(({ dir }) => dir)])
      execFileSync('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], { cwd });
    expect((await project().start(['show', runDir, ACCEPTED])).stdout).toMatch(
      /1\/1 hidden[^]*I wrote the answer[^]*hidden-tests +yes/,
    );
    expect((await project().start(['bundle', 'verify', runDir])).exitCode).toBe(0);
    expect((await project().start(['report', runDir, '--format', 'csv'])).stdout).toContain(ACCEPTED);
  });

  describeOn('bubblewrap', 'resumed', () => {
    test('runs a missing trial from its own config and tasks', async () => {
      const runDir = copyOf(format);
      rmSync(path.join(runDir, 'trials/answer__noop__1'), { recursive: true });
      const result = await project().json(['resume', runDir]);
      expect([result.exitCode, result.trial('noop').outcome]).toEqual([0, 'rejected']);
    });
  });
});

test('a damaged trial is named while the rest opens, and a newer format asks for an update', async () => {
  const runDir = copyOf('format-1');
  writeFiles(runDir, { [`trials/${ACCEPTED}/trial.json`]: '{ "schemaVer' });
  const shown = await project().json(['show', runDir]);
  expect(shown.trials.map(({ agent }) => agent)).toEqual(['noop']);
  expect(shown.stderr).toMatch(/trial.json is damaged \(it is not JSON\)/);

  writeFiles(runDir, { 'run.json': readText(runDir, 'run.json').replace('"schemaVersion": 1', '"schemaVersion": 99') });
  expect(await project().json(['show', runDir])).toMatchObject({
    exitCode: 2,
    error: expect.stringMatching(/has format 99[^]*Update trialbox/),
  });
});

describe.each(['auto', 'made-up'])('a run on an engine that this build lacks, chosen as %s', (requested) => {
  function unfinishedRun() {
    const runDir = copyOf('format-1');
    const run = readJson(runDir, 'run.json');
    run.config.sandbox.engine = requested;
    run.engine.name = 'made-up';
    writeFiles(runDir, { 'run.json': JSON.stringify(run) });
    rmSync(path.join(runDir, 'trials/answer__noop__1'), { recursive: true });
    return runDir;
  }

  test('opens, and does not move to another engine unasked', async () => {
    const runDir = unfinishedRun();
    expect((await project().json(['show', runDir])).trials).toHaveLength(1);
    // With `auto`, each node of a cluster takes the engine that it has.
    for (const command of [['resume'], ['regrade'], ...(requested === 'auto' ? [] : [['resume', '--slurm']])])
      expect(await project().json([...command, runDir])).toMatchObject({
        exitCode: 2,
        error: expect.stringMatching(/used the engine "made-up"[^]*--sandbox/),
      });
  });

  describeOn('bubblewrap', 'with --sandbox', (engine) => {
    test('is resumed and regraded', async () => {
      const runDir = unfinishedRun();
      const here = makeProject({
        config: { tasks: `${runDir}/inputs/tasks`, hiddenTests: `${runDir}/inputs/hidden-tests` },
      });
      for (const command of ['resume', 'regrade']) {
        const { exitCode, trials, error } = await here.json([command, runDir, '--sandbox', engine]);
        expect([exitCode, trials?.map(({ outcome }) => outcome)], error).toEqual([0, ['accepted', 'rejected']]);
      }
    });
  });
});
