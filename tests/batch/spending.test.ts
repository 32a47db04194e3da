import { cpSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { Spending } from '../../src/batch/spending.js';
import { readBundle } from '../../src/bundle/reader.js';
import { writeBundle } from '../support/bundles.js';
import { tempDir } from '../support/files.js';

it('counts what replaced attempts cost when a run goes on, even if the next attempt left no record', () => {
  const runs = tempDir();
  const runDir = path.join(runs, writeBundle(runs, { 'a/hosted': ['P', 'P'] }, { trial: { cost: 2 } }));
  const { trials, run } = readBundle(runDir);
  for (const { dir } of trials) cpSync(path.join(dir, 'trial.json'), path.join(dir, 'attempts/1/trial.json'));
  rmSync(path.join(trials[0].dir, 'trial.json'));

  const config = { models: { hosted: { price: { input: 1, output: 1 } } } };
  const goOn = (limit) => () => new Spending(config, limit, readBundle(runDir)).assertAllows(run.plan[0]);
  expect(goOn(6)).toThrow('The run has cost 6.00');
  expect(goOn(6.01)).not.toThrow();
});
