// Races through the built command, on real sandboxes. The agents are shell scripts.
import path from 'node:path';
import { expect, test } from 'vitest';
import { readJson } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { check } from '../support/stored-runs.js';
import { ANSWER_TASK } from '../support/tasks.js';

const TASKS = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`t${at}`, ANSWER_TASK]));
const [SOLVES, FAILS] = [sh('echo 42 > answer.txt'), sh('echo 41 > answer.txt')];

test('a race ends early, survives a kill, lends its trials to later nights, and holds a gate', async () => {
  const project = makeProject({ tasks: TASKS, config: { agents: { good: SOLVES, bad: FAILS } } });
  const configure = (agents) => makeProject({ dir: project.dir, tasks: {}, config: { agents } });
  const race = ['--until-clear', '--seed', '1'];

  const whole = await project.run([...race, '--runs', 'unbroken']);
  expect(whole).toMatchObject({ exitCode: 0, answer: { verdict: 'best', setups: [{ agent: 'good', model: null }] } });
  expect(whole.trials.length).toBeLessThan(24);
  expect(readJson(whole.runDir, 'summary.json').answer).toEqual(whole.answer);

  const killed = project.start(['run', ...race]);
  killed.stderr.on('data', (text) => text.includes('[4/') && killed.kill('SIGKILL'));
  expect((await killed).signal).toBe('SIGKILL');
  const resumed = await project.json(['resume', 'latest']);
  expect(resumed.exitCode).toBe(0);
  expect(resumed.answer).toEqual(whole.answer);

  configure({ good: SOLVES, fresh: FAILS });
  const next = await project.run(['--until-clear']);
  expect(next).toMatchObject({ exitCode: 0, answer: { verdict: 'best', setups: [{ agent: 'good' }] } });
  expect(next.answer.earlier).toMatchObject([{ agent: 'good', runs: [path.basename(resumed.runDir)] }]);
  const known = resumed.trials.map(({ id }) => id);
  expect(next.trials.filter(({ id }) => known.includes(id))).toEqual([]);

  configure({ good: FAILS });
  const gated = await project.run(['--until-clear', '--baseline', 'latest', '--runs', 'unbroken']);
  expect(gated.exitCode).toBe(3);
  expect(gated.stderr).toContain('--baseline MISSED: good went from 100% to 0%');
  expect((await project.json(['resume', gated.runDir, '--runs', 'unbroken'])).exitCode).toBe(3);
  for (const { runDir } of [resumed, next, gated]) expect((await check(runDir)).found).toEqual([]);
}, 600_000);
