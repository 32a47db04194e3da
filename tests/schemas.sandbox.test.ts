import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT, readText } from './support/files.js';
import { schemaFaultOf, schemaFaultsIn } from './support/json-schemas.js';
import { ACCEPTED, FORMAT_1, copyRun, editJson } from './support/stored-runs.js';

test('the published schemas are those that the source gives', () => {
  const { status, stderr } = spawnSync(process.execPath, [path.join(ROOT, 'scripts/schemas/generate.mjs'), '--check']);
  expect([stderr.toString(), status]).toEqual(['', 0]);
});

test('the table of kinds is the one that the source gives', () => {
  const { stdout } = spawnSync(process.execPath, ['scripts/agent-table.mjs', '--print'], { cwd: ROOT });
  expect(readText(ROOT, 'docs/agents.md'), 'Write it again with: npm run generate').toBe(stdout.toString());
});

test('a stored run fits them, and a wrong record does not', () => {
  expect(schemaFaultsIn(FORMAT_1)).toEqual([]);
  const runDir = copyRun();
  editJson(runDir, `${ACCEPTED}/trial.json`, (trial) => (trial.outcome = 'great'));
  expect(schemaFaultsIn(runDir)).toEqual([expect.stringMatching(/trial\.json: data\/outcome/)]);
});

test('an editor accepts the shipped tasks and a config as people write it, and marks a misspelt key', () => {
  for (const id of readdirSync(path.join(ROOT, 'tasks')))
    expect([id, schemaFaultOf('task', parse(readText(ROOT, 'tasks', id, 'task.yaml')))]).toEqual([id, null]);
  const config = 'sandbox:\nbudget: { time: 30m }\nagents:\n  noop:\n  mine: { command: [sleep, 5] }\n';
  expect([config, ''].map((text) => schemaFaultOf('trialbox', parse(text)))).toEqual([null, null]);
  expect(schemaFaultOf('trialbox', { budget: { turn: 5 } })).toMatch(/budget must NOT have additional/);
  expect(schemaFaultOf('task', { tests: {} })).toMatch(/hidden/);
});
