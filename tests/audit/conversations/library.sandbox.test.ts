import { cpSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { inspectBundle } from '../../../src/bundle/integrity/verify.js';
import { InputError, audit, openRun } from '../../../src/index.js';
import { ROOT, readJson, tempDir } from '../../support/files.js';
import { schemaFaultsIn } from '../../support/json-schemas.js';
import { makeProject } from '../../support/project.js';

test('audit() grades an agent, and stores each conversation with no word of a sandbox', async () => {
  const ended = [];
  const observer = { onTrialEnd: ({ outcome }) => ended.push(outcome) };
  const result = await audit({ endpoint: 'mock', suite: 'smoke', seed: 1, runs: tempDir(), observer });
  expect(result.audit).toEqual(readJson(result.runDir, 'audit.json'));
  expect(result.audit.minimums.find(({ id }) => id === 'B08').status).toBe('fail');
  expect([result.problems, new Set(ended)]).toEqual([[], new Set(['answered'])]);

  const [trial] = (await openRun(result.runDir)).trials;
  expect(trial).toMatchObject({ score: null, flags: [] });
  expect(readJson(trial.dir, 'trial.json')).not.toHaveProperty('patch');
  expect(schemaFaultsIn(result.runDir)).toEqual([]);
  expect((await inspectBundle(result.runDir, {})).verification.ok).toBe(true);
  await expect(audit({ endpoint: 'mock', agent: 'builtin' })).rejects.toThrow(InputError);
});

test('an audit as release 0.1.0 stored it verifies, shows, and is graded again', async () => {
  const runDir = path.join(tempDir(), 'stored');
  cpSync(path.join(ROOT, 'tests/fixtures/audits/conversations'), runDir, { recursive: true });
  const project = makeProject({ tasks: {} });
  expect((await project.start(['bundle', 'verify', runDir])).exitCode).toBe(0);
  expect((await project.start(['show', runDir])).stdout).toContain('B08');
  const failuresIn = ({ inspections }) =>
    Object.fromEntries(inspections.map((one) => [one.id, one.total - one.passed]));
  const before = failuresIn(readJson(runDir, 'audit.json'));
  expect((await project.start(['regrade', runDir])).exitCode).toBe(0);
  expect(failuresIn(readJson(runDir, 'audit.json'))).toEqual(before);
});
