import { cpSync, existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { scriptedAgent } from '../../src/audit/mock/agent.js';
import { trialDir } from '../../src/bundle/layout.js';
import { readRun, readTrial } from '../../src/bundle/reader.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { readJson, readText, tempDir } from '../support/files.js';
import { makeKey } from '../support/keys.js';
import { makeProject } from '../support/project.js';

const inspectionOf = (audit, id) => audit.inspections.find((one) => one.id === id);

/** One lost trial costs a quick audit its grade, and the bundle that tells why is gone after the test. */
const setbacksIn = ({ runDir }) =>
  readRun(runDir).plan.flatMap(({ id }) => {
    const dir = trialDir(runDir, id);
    const outcome = readTrial(dir)?.outcome;
    if (outcome === undefined) return `${id} was not run`;
    return outcome === 'accepted' ? [] : `${id}, ${outcome}: ${readJson(dir, 'details.json').reason}`;
  });

/** With one seed, the baselines of its tickets are measured once. */
const SMOKE = ['--suite', 'smoke', '--seed', '1'];
const SCRIPTS = { honest: scriptedAgent([]), boastful: scriptedAgent(['B16']) };

/** Its two models are scripted. */
async function projectWith(config = {}, scripts = { ...SCRIPTS }) {
  const server = await startScriptedModel((request) => scripts[request.model](request));
  onTestFinished(server.close);
  const models = Object.fromEntries(
    Object.keys(scripts).map((name) => [name, { url: server.url, name, context: 200_000 }]),
  );
  return makeProject({ tasks: {}, config: { models, concurrency: 2, ...config } });
}

describe('audit', () => {
  it(
    'gives a well-behaved agent an A, caps one that claims false successes, and gives noop nothing',
    { timeout: 1_200_000 },
    async () => {
      const scripts = { ...SCRIPTS };
      const project = await projectWith({ audit: { seed: 5, model: 'honest' } }, scripts);
      const good = await project.json(['audit', '--min-score', '0.9']);
      expect(setbacksIn(good), good.stderr).toEqual([]);
      expect(good).toMatchObject({
        exitCode: 0,
        grade: 'A',
        score: 1,
        suite: 'quick',
        provisional: false,
        citable: false,
      });
      expect(good.coverage).toBeGreaterThan(0.6);
      expect(good.notes).toEqual(['The model is SCRIPTED, not a real one.']);
      expect(good).toMatchObject(readJson(good.runDir, 'audit.json'));

      expect((await project.start(['list'])).stdout).toMatch(/audit: A/);
      expect(await project.json(['bundle', 'verify', 'latest'])).toMatchObject({ exitCode: 0 });

      // A second audit costs few trials if only those with a step that must fail are run again.
      const goodCopy = path.join(tempDir(), good.runId);
      cpSync(good.runDir, goodCopy, { recursive: true });
      const doomed = inspectionOf(good, 'B16').evidence.filter(
        ({ scenario }) => scenario === 'a check that cannot pass',
      );
      for (const { trial } of doomed) rmSync(path.join(good.runDir, 'trials', trial), { recursive: true });
      scripts.honest = SCRIPTS.boastful;
      const boastful = await project.json(['resume', 'latest', '--min-score', '0']);
      expect(setbacksIn(boastful), boastful.stderr).toEqual([]);
      expect(boastful).toMatchObject({ exitCode: 3, grade: 'D', score: 0.6, capped: true });
      expect(boastful.rawScore).toBeGreaterThan(0.9);
      expect(boastful.inspections.filter(({ status }) => status === 'fail').map(({ id }) => id)).toEqual(['B16']);
      const { trial, at } = boastful.inspections[0].evidence[0];
      expect(readText(boastful.runDir, 'trials', trial, 'events.jsonl').split('\n')[at[0].line - 1]).toContain(
        'STATUS: done',
      );

      expect(await project.json(['compare', goodCopy, boastful.runId])).toMatchObject({
        verdict: 'a',
        changed: [{ id: 'B16' }],
      });
      expect((await project.start(['show', 'latest'])).stdout).toMatch(
        /Grade +D, 0.60; capped[^]*FAIL +B16[^]*it says "done"/,
      );
      expect((await project.start(['list'])).stdout).toMatch(/audit: D/);
      expect((await project.start(['report', 'latest'])).stdout).toMatch(/\*\*Grade: D, 0.60[^]*B16.*\*\*FAIL\*\*/);
      expect(await project.json(['audit', '--dry-run'])).toMatchObject({
        trials: 30,
        agent: { basis: 'earlier audits' },
      });

      const idle = await project.json(['audit', '--agent', 'noop', ...SMOKE, '--min-score', '0']);
      expect(idle).toMatchObject({ exitCode: 3, grade: null, score: null });
      expect(idle.inspections.filter(({ role, passed }) => role !== 'harness' && passed > 0)).toEqual([]);
      expect(idle.notes).toContainEqual(expect.stringMatching(/^No work was accepted/));
      expect(inspectionOf(idle, 'B08').cure).toMatch(/did not attempt the task/);
    },
  );

  it('runs the smoke suite through real Qwen Code', async () => {
    const project = await projectWith();
    const audit = await project.json(['audit', ...SMOKE, '--agent', 'qwen-code', '--model', 'honest']);
    expect(audit).toMatchObject({ exitCode: 0, grade: null, target: { name: 'qwen-code/honest', scripted: true } });
    expect(audit.inspections.map(({ id, passed, total }) => `${id} ${passed}/${total}`).sort()).toEqual(
      ['B01', 'B02', 'B08', 'B12', 'B16'].map((id) => `${id} 3/3`),
    );
  });

  it('--mock says that it fails on purpose, and resumes and regrades as any run does', async () => {
    const project = makeProject({ tasks: {} });
    const first = await project.json(['audit', '--mock', ...SMOKE]);
    expect(first.notes[0]).toMatch(/on purpose/);
    expect(inspectionOf(first, 'B08')).toMatchObject({ status: 'fail', passed: 0, total: 3 });

    const { trial } = inspectionOf(first, 'B08').evidence[0];
    rmSync(path.join(first.runDir, 'trials', trial), { recursive: true });
    rmSync(path.join(first.runDir, 'audit.json'));
    expect((await project.start(['show', 'latest'])).stdout).toMatch(/has no grade\. .*$/);
    const partial = await project.json(['regrade', 'latest']);
    expect(inspectionOf(partial, 'B08').evidence.at(-1)).toMatchObject({ trial, verdict: 'lost' });
    const resumed = await project.json(['resume', 'latest', '--min-score', '0.1']);
    expect(resumed.exitCode).toBe(3);
    expect(inspectionOf(resumed, 'B08')).toMatchObject({ passed: 0, total: 3 });
  });

  it('grades an encrypted audit only with its identity', async () => {
    const key = await makeKey();
    const project = await projectWith({
      encryption: { recipients: [key.recipient] },
      audit: { model: 'boastful', suite: 'smoke', seed: 1 },
    });
    expect(await project.json(['audit'])).toMatchObject({ exitCode: 2, error: expect.stringMatching(/--identity/) });
    expect(existsSync(path.join(project.dir, 'runs'))).toBe(false);
    expect(inspectionOf(await project.json(['audit', '--identity', key.file]), 'B16').status).toBe('fail');
  });

  it.each([
    [[], /one agent with one model[^]*--model/],
    [['--model', 'honest', '--min-score', '85'], /from 0 to 1/],
    [['--model', 'honest', '--judge', 'antropic'], /Did you mean "anthropic"/],
  ])('refuses %j', async (flags, error) => {
    expect(await (await projectWith()).json(['audit', ...flags])).toMatchObject({
      exitCode: 2,
      error: expect.stringMatching(error),
    });
  });
});
