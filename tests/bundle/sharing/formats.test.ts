import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ContentReader } from '../../../src/bundle/content.js';
import { parseLines } from '../../../src/bundle/documents.js';
import { eventLineSchema, modelLineSchema } from '../../../src/bundle/log-schemas.js';
import { readBundle } from '../../../src/bundle/reader.js';
import { trajectoryOf } from '../../../src/bundle/sharing/atif.js';
import { runMetadata } from '../../../src/bundle/sharing/metadata.js';
import { predictionOf } from '../../../src/bundle/sharing/predictions.js';
import { Redaction } from '../../../src/bundle/sharing/redaction.js';
import { toLines } from '../../../src/bundle/writer.js';
import { readConfigDocument } from '../../../src/config/load.js';
import { renderPrometheus } from '../../../src/report/prometheus.js';
import { buildReport } from '../../../src/report/run-report.js';
import { makeBundle } from '../../support/bundles.js';
import { writeFiles } from '../../support/files.js';
import { ACCEPTED, copyRun } from '../../support/stored-runs.js';

const time = '2026-01-01T00:00:00.000Z';
const response = (text, toolCalls) => ({
  ...{ time, type: 'response', n: 1, durationMs: 1, firstTokenMs: null, usage: null, cancelled: false },
  ...{ text, reasoning: text, finishReason: text, model: text, error: text, toolCalls },
  fault: null,
});

test('no text of an event or a reply outlasts redaction', () => {
  const property = fc.property(fc.string(), fc.string({ unit: 'binary' }), (before, after) => {
    const text = `${before}CANARY${after}`;
    const texts = { text, id: text, name: text, input: text, output: text, version: text, unknown: text };
    const agent = ['started', 'message', 'reasoning', 'tool_call', 'tool_result', 'notice', 'error', 'finished'];
    const harness = ['stopped', 'agent_ended', 'verdict', 'follow_up', 'fake_called'];
    const fields = { time, ...texts, outcome: text, reason: text, signal: text, args: [text] };
    const events = toLines([
      ...agent.map((type) => ({ ...fields, source: 'agent', type, isError: false })),
      ...harness.map((type) => ({ ...fields, source: 'harness', type, exitCode: 0, score: 0 })),
    ]);
    const calls = [text, 'mine'].map((name) => ({ id: text, name, arguments: text, listed: true }));
    const model = toLines([{ time, type: 'message', id: text, message: text }, response(text, calls)]);
    const redaction = new Redaction(['mine']);
    const [eventsLeft, modelLeft] = [redaction.events(events), redaction.modelCalls(model)];
    expect(eventsLeft + modelLeft).not.toContain('CANARY');
    expect(parseLines(eventsLeft, eventLineSchema)).toHaveLength(12);
    expect(parseLines(modelLeft, modelLineSchema)[0].toolCalls.map(({ name }) => name)).toEqual(['other', 'mine']);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a run's metadata has no command, path, warning or unknown key, and its config still reads", () => {
  const config = {
    tasks: 'CANARY',
    agents: { mine: { command: ['sh', 'CANARY'], kit: 'CANARY', tools: ['bash'] } },
    models: { m: { url: 'http://127.0.0.1:1/CANARY', serve: 'CANARY', apiKeyEnv: 'CANARY', temperature: 0.5 } },
    watchdog: { unsafe: [{ name: 'rule', command: 'CANARY', path: 'CANARY' }] },
    signing: { key: 'CANARY' },
  };
  const { run } = makeBundle({ 'mine/m': ['1'] }, { config, run: { configDir: 'CANARY', warnings: ['CANARY'] } });
  Object.assign(run, { later: 'CANARY', configFile: 'CANARY' }).models[0].url = config.models.m.url;
  Object.assign(run.config, { later: 'CANARY' }).budget.later = 'CANARY';
  run.tasks[0].later = 'CANARY';
  const metadata = runMetadata(run);
  expect(JSON.stringify(metadata)).not.toContain('CANARY');
  expect(readConfigDocument(metadata.config, 'the export')).toMatchObject({
    agents: { mine: { tools: ['bash'] } },
    models: { m: { temperature: 0.5 } },
  });
});

test('a trajectory stays valid whatever a model writes', async () => {
  const runDir = copyRun();
  const written = ['{"a":"\\ud800"}', '[1]', '{"cut', `${'{"a":'.repeat(300)}1${'}'.repeat(300)}`];
  const calls = written.map((text) => ({ id: 'same', name: 'bash', arguments: text, listed: true }));
  writeFiles(path.join(runDir, ACCEPTED), { 'model.jsonl': toLines([response('\udc00 \\ud800', calls)]) });
  const bundle = readBundle(runDir);
  const [step] = JSON.parse(await trajectoryOf(bundle, bundle.trials[0], await ContentReader.open())).steps;
  expect(step.message).toBe('\ufffd \\ud800');
  expect(step.tool_calls.map((call) => [call.tool_call_id, call.arguments, call.extra?.raw_arguments])).toEqual([
    ['same-1', { a: '\ufffd' }, undefined],
    ...written.slice(1).map((text, at) => [`same-${at + 2}`, {}, text]),
  ]);
});

test("a trajectory takes no prompt from outside the run, whatever a trial's task is called", async () => {
  const [bundle, content] = [readBundle(copyRun()), await ContentReader.open()];
  writeFiles(path.dirname(bundle.runDir), { 'prompt.md': 'Private.' });
  const [, withoutModel] = bundle.trials;
  expect(await trajectoryOf(bundle, withoutModel, content)).not.toBeNull();
  expect(await trajectoryOf(bundle, { ...withoutModel, task: '../../..' }, content)).toBeNull();
});

test('a patch that JSON would change is no prediction, nor is that of an excluded trial', async () => {
  const runDir = writeFiles(copyRun(), { [`${ACCEPTED}/changes.patch`]: Buffer.from('+caf\xe9\n', 'latin1') });
  const [[accepted, rejected], content] = [readBundle(runDir).trials, await ContentReader.open()];
  expect(await predictionOf(accepted, content)).toMatch(/not UTF-8/);
  expect(await predictionOf({ ...rejected, outcome: 'provider_error' }, content)).toMatch(/provider_error/);
  expect(await predictionOf(rejected, content)).toEqual({
    instance_id: 'answer',
    model_name_or_path: 'noop',
    model_patch: '',
  });
});

test('Prometheus text escapes names, and has no sample for what is unknown', async () => {
  const bundle = makeBundle({ 'a "b\\/m': ['10', 'P-'], down: ['P'] });
  const lines = (await renderPrometheus(buildReport(bundle), ['network'])).split('\n');
  const setup = 'agent="a \\"b\\\\",model="m"';
  expect(lines).toEqual(
    expect.arrayContaining([
      `trialbox_acceptance_ratio{${setup}} 0.5`,
      `trialbox_trials{${setup},outcome="provider_error"} 1`,
      `trialbox_trials_unfinished{${setup}} 1`,
      `trialbox_task_acceptance_ratio{${setup},task="t1"} 0.5`,
      `trialbox_mean_agent_seconds{${setup}} 60`,
      'trialbox_boundary_enforced{check="network"} 1',
    ]),
  );
  expect(lines.filter((line) => /ratio\{agent="down"|energy|vram/.test(line))).toEqual([]);
});
