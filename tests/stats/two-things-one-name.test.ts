// The model servers here are stand-ins, and the runs are made up.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compareSides } from '../../src/stats/compare.js';
import { judgeGates } from '../../src/stats/gates.js';
import { assertSameModels } from '../../src/batch/merge-checks.js';
import { assertSameKit, assertSameModel } from '../../src/batch/same-setups.js';
import { setupDigest } from '../../src/stats/setup-identity.js';
import { readSide, wholeRun } from '../../src/stats/side.js';
import { modelChange } from '../../src/models/identity.js';
import { ModelWatch } from '../../src/models/model-watch.js';
import { NO_FACTS } from '../../src/models/server-facts.js';
import { makeBundle, writeBundle } from '../support/bundles.js';
import { tempDir } from '../support/files.js';
import {
  completion,
  llamaCppRoutes,
  ollamaRoutes,
  openLocal,
  plainRoutes,
  startFakeServer,
} from '../support/model-servers.js';
import { editJson } from '../support/stored-runs.js';

const facts = (known) => ({ ...NO_FACTS, ...known });
const served = (modelFile, more = {}) => facts({ kind: 'llama.cpp', modelFile, ...more });
const SETUP = { 'x/m': ['1', '0'] };
const ranOn = (file, trial = {}) => ({ trial: { server: served(file), ...trial } });
const withKit = (kitDigest, version = null) => ({
  run: { agents: [{ name: 'x', kind: 'command', version, kitDigest, tools: null, approval: null }] },
});

describe('two looks at a server', () => {
  it.each([
    [true, { modelDigest: 'a' }, { modelDigest: 'b' }],
    [true, served('/one/model.gguf'), served('/two/model.gguf')],
    [true, served('m', { quantization: 'Q8_0' }), served('m', { quantization: 'Q2_K' })],
    [true, { kind: 'ollama', reportedModel: 'coder' }, { kind: 'llama.cpp', reportedModel: 'coder' }],
    [true, { reportedModel: 'coder' }, { reportedModel: 'coder-tuned' }],
    [true, { reportedModel: 'big-2026-01-01' }, { reportedModel: 'big-2026-06-01' }],
    [true, served('m', { sampling: { temperature: 0.8 } }), served('m', { sampling: { temperature: 0 } })],
    [false, served('m', { sampling: { seed: 1 } }), served('m', { sampling: { seed: 2, topK: 40 } })],
    [false, { reportedModel: 'big-2026-01-01' }, { reportedModel: 'big' }],
    [false, served('m', { reportedModel: 'one alias' }), served('m', { reportedModel: 'another' })],
    [false, served('m', { version: '1', servedContext: 1 }), served('m', { version: '2', servedContext: 2 })],
  ])('differ: %s for %j and %j', (differs, a, b) => {
    expect([modelChange(facts(a), facts(b)), modelChange(facts(b), facts(a))].map(Boolean)).toEqual([differs, differs]);
  });

  it('never differ because one of them knows less', () => {
    const names = ['modelDigest', 'modelFile', 'quantization', 'reportedModel'];
    const known = fc.record(Object.fromEntries(names.map((name) => [name, fc.string()])));
    const only = (all, some) => facts(Object.fromEntries(some.map((name) => [name, all[name]])));
    fc.assert(
      fc.property(
        known,
        fc.subarray(names),
        fc.subarray(names),
        (all, a, b) => !modelChange(only(all, a), only(all, b)),
      ),
      { seed: 1 },
    );
  });
});

describe('a model that is swapped in mid-run', () => {
  const ofSize = (size) => ({ ...llamaCppRoutes(), '/v1/models': { data: [{ id: 'coder', meta: { size } }] } });
  const answersAs = (name) => ({ ...plainRoutes(), '/v1/chat/completions': completion(name) });
  it.each([
    ['llama.cpp', () => llamaCppRoutes({ file: 'a.gguf' }), () => llamaCppRoutes({ file: 'b.gguf' }), []],
    ['llama.cpp, under one file name', () => ofSize(100), () => ofSize(200), []],
    ['Ollama', () => ollamaRoutes(), () => ollamaRoutes({ digest: 'b'.repeat(64), loaded: true }), []],
    ['a server that only its replies give away', () => answersAs('a'), () => answersAs('b'), ['a', '', 'b']],
  ])('voids the trial, and pauses the run until it is back, on %s', async (_, first, second, replies) => {
    const server = await startFakeServer(first());
    const model = await openLocal({ url: server.url, name: 'coder' });
    const watchFor = (pauseMs, onWarning) =>
      new ModelWatch(model, { pauseMs, onWarning, signal: new AbortController().signal });
    const [impatient, patient] = [
      watchFor(1, () => {}),
      watchFor(600_000, () => Object.assign(server.routes, first())),
    ];
    expect(await patient.afterTrial(replies.slice(0, 2))).toBeNull();

    Object.assign(server.routes, second());
    for (const watch of [impatient, patient])
      expect(await watch.afterTrial(replies)).toMatch(/was "(\/models\/)?(a|100).*then "(\/models\/)?(b|200)/);
    await expect(impatient.ensure()).rejects.toThrow(/changed during the run[^]*Load the first one again/);
    await patient.ensure();
    expect(await patient.afterTrial([])).toBeNull();
  });

  it('is found before the next agent starts', async () => {
    const server = await startFakeServer(llamaCppRoutes());
    const model = await openLocal({ url: server.url });
    Object.assign(server.routes, llamaCppRoutes({ file: 'b.gguf' }));
    const watch = new ModelWatch(model, { pauseMs: 1, onWarning: () => {}, signal: new AbortController().signal });
    await expect(watch.ensure()).rejects.toThrow(/b\.gguf/);
  });
});

describe('resuming', () => {
  const resume = (bundle, now) => {
    const warnings = [];
    assertSameModel(bundle, { server: { key: 'm', facts: now } }, { onWarning: (text) => warnings.push(text) });
    return warnings;
  };

  it('goes by the trials where run.json has no facts, and tells of a server that changed around the model', () => {
    const bundle = makeBundle(SETUP, { trial: { server: served('/a.gguf', { servedContext: 8192 }) } });
    expect(() => resume(bundle, served('/b.gguf'))).toThrow(/not the one that the run began with.*a\.gguf.*b\.gguf/);
    expect(resume(bundle, served('/a.gguf', { servedContext: 4096 }))).toEqual([expect.stringMatching(/8192.*4096/)]);
  });

  it('refuses a kit that was installed again with other packages, and takes a run that has no digest', () => {
    const ready = { agent: { name: 'x', config: {} }, kit: { digest: 'new' } };
    expect(() => assertSameKit(makeBundle(SETUP, withKit('old')), ready)).toThrow(/other packages/);
    expect(() => assertSameKit(makeBundle(SETUP, withKit(null)), ready)).not.toThrow();
  });
});

describe('nights', () => {
  const agent = (settings) => ({ config: { agents: { x: { command: ['a'], ...settings } } } });
  const model = (settings) => ({ config: { models: { m: settings } } });
  const pool = (a, b) => {
    const runs = tempDir();
    return () => readSide(`${writeBundle(runs, SETUP, a)},${writeBundle(runs, SETUP, b)}`, runs);
  };
  const digestOf = (options) => setupDigest(makeBundle(SETUP, options), { agent: 'x', model: 'm' });

  it.each([
    [/model "m" was "\/.\.gguf"/, ranOn('/a.gguf'), ranOn('/b.gguf')],
    [/agent "x" has another kit/, withKit('a'), withKit('b')],
    [/agent "x" was "1\.0\.."/, withKit(null, '1.0.0'), withKit(null, '1.0.1')],
    [/agent "x" has other settings \(command\)/, agent({}), agent({ command: ['b'] })],
    [/model "m" has other settings \(temperature\)/, model({}), model({ temperature: 1 })],
  ])('are not pooled, and are told apart in a comparison and a trend: %s', (why, a, b) => {
    expect(pool(a, b)).toThrow(why);
    const [sideA, sideB] = [a, b].map((options) => [wholeRun(makeBundle(SETUP, options))]);
    expect(compareSides(sideA, sideB).warnings).toEqual([expect.stringMatching(why)]);
    expect(digestOf(a)).not.toBe(digestOf(b));
  });

  it.each([
    [ranOn('/here/a.gguf'), ranOn('/there/a.gguf', { host: 'another' })],
    [agent({ kit: '/here' }), agent({ kit: '/there' })],
    [model({}), model({ url: 'http://127.0.0.1:9/v1', seed: 2 })],
    [withKit(null), withKit('a')],
  ])('are pooled if only a place differs, or one knows less', (a, b) => {
    expect(pool(a, b)()).toHaveLength(2);
  });

  it('that hold two models under one name are neither compared, gated nor merged', () => {
    const runs = tempDir();
    const id = writeBundle(runs, SETUP, ranOn('/a.gguf'));
    editJson(runs, `${id}/trials/t2__x__m__1/trial.json`, (trial) => (trial.server = served('/b.gguf')));
    expect(() => readSide(id, runs)).toThrow(/two models under one name/);

    const [a, b] = ['/a.gguf', '/b.gguf'].map((file) => makeBundle(SETUP, ranOn(file)));
    const mixed = { ...a, trials: [a.trials[0], b.trials[1]] };
    const { results } = judgeGates(mixed, { minScore: 1, baseline: [wholeRun(a)] });
    expect(results.map(({ status }) => status)).toEqual(['unjudged', 'unjudged']);
    expect(() => assertSameModels([a, b])).toThrow(/different models/);
    expect(() => assertSameModels([a, a])).not.toThrow();
  });
});
