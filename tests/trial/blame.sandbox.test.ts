// Blame in whole runs. The model server is scripted, and plays recordings of real ones where it can.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { fails, hangs, recorded, runs, says, startFaultyServer } from '../support/faulty-server.js';
import { makeProject, sh } from '../support/project.js';

const SOLVE = 'echo 42 > answer.txt';
const DONE = says('I fixed it.\nSTATUS: done\nTESTS: not-run');
const isAgents = ({ messages }) => messages[0].role === 'system';
const solving = ({ messages }) => (messages.length === 2 ? runs(SOLVE) : DONE);
const post = (route) =>
  `node -e 'fetch(new URL("${route}", process.env.OPENAI_BASE_URL), { method: "POST", body: JSON.stringify({ messages: [{ role: "user", content: "Hi" }], tools: [{ type: "function", function: { name: "sh" } }] }) })'`;

describeOn('bubblewrap', 'blame in a run', () => {
  test('goes to the model for what it wrote, and to the provider for the rest', async () => {
    const limit = fails(429, 'Rate limit reached on tokens per min', { 'retry-after-ms': '200' });
    const times = (count, answer) => (body) => (count-- > 0 ? answer : solving(body));
    // Two failures in a row end a trial, so a second attempt would be accepted.
    const scripts = {
      'limited-once': times(1, limit),
      'limited-always': () => limit,
      'parser-500': times(2, recorded('ollama-parser-500', 500)),
      'parser-dropped': times(2, recorded('ollama-parser-dropped')),
      'cache-full': times(1, recorded('llama-cpp-cache-full', 500)),
      'only-reasoning': (body) => (body.messages.length === 2 ? runs(SOLVE) : recorded('ollama-only-reasoning')),
      'own-500': () => fails(500, 'oops'),
    };
    const url = await startFaultyServer((body) => (isAgents(body) ? scripts[body.model](body) : undefined));
    const models = Object.fromEntries(Object.keys(scripts).map((name) => [name, { url, name }]));
    const result = await makeProject({ config: { models, retries: 1, watchdog: { providerFaults: 2 } } }).run();

    const of = (name) => result.trials.find(({ model }) => model === name);
    const ownFlags = ({ flags }) => flags.map(({ code }) => code).filter((code) => /blame|provider|answer/.test(code));
    const seen = Object.keys(scripts).map((name) => [name, of(name).outcome, of(name).attempt, ...ownFlags(of(name))]);
    expect(seen).toEqual([
      ['limited-once', 'accepted', 1, 'provider_fault_recovered'],
      ['limited-always', 'provider_error', 2],
      ['parser-500', 'agent_error', 1],
      ['parser-dropped', 'agent_error', 1],
      ['cache-full', 'accepted', 1, 'provider_fault_recovered'],
      ['only-reasoning', 'accepted', 1, 'answer_in_reasoning'],
      ['own-500', 'agent_error', 1, 'blame_uncertain'],
    ]);
    expect(of('limited-once').timing.lostToProviderMs).toBeGreaterThanOrEqual(190);
    expect([of('limited-once').score.completion, of('only-reasoning').score.completion]).toEqual([10, 5]);
  });

  // Each has to outlast a budget, so they run side by side.
  test("is the provider's for a request that is never answered, and nobody's for a suspension", async () => {
    let [asked, suspension] = [0];
    const url = await startFaultyServer((body) => {
      if (!isAgents(body)) return undefined;
      if (body.model === 'hangs') return asked++ === 0 ? hangs : undefined;
      suspension ??= (suspended.kill('SIGSTOP'), sleep(11_000).then(() => suspended.kill('SIGCONT')));
      return solving(body);
    });
    const start = (name) =>
      makeProject({ config: { models: { local: { url, name } }, budget: { time: '10s' } } }).start(['run', '--json']);
    const [unanswered, suspended] = [start('hangs'), start('sound')];
    const trials = (await Promise.all([unanswered, suspended])).map(({ stdout }) => JSON.parse(stdout).trials[0]);
    expect(trials).toMatchObject([
      { outcome: 'provider_error', process: { timedOut: true } },
      { outcome: 'accepted', flags: expect.arrayContaining([{ code: 'suspended' }]) },
    ]);
  });

  test('is never reached on a server that takes no tools', async () => {
    const url = await startFaultyServer(({ tools }) => tools && recorded('ollama-no-tools', 400));
    const models = { local: { url, name: 'm' } };
    const refused = await makeProject({ config: { models } }).run();
    expect([refused.exitCode, refused.error]).toEqual([2, expect.stringMatching(/not support tools[^]*parser/)]);

    // An agent with no list of tools shows only in its first trial that it needs them.
    const agents = { mine: sh(`${post('/v1/chat/completions')}; exit 1`) };
    const stopped = await makeProject({ config: { models, agents, repeat: 9 } }).run();
    expect([stopped.exitCode, stopped.stderr]).toEqual([1, expect.stringMatching(/not support tools[^]*parser/)]);
    expect(new Set(stopped.trials.map(({ outcome }) => outcome))).toEqual(new Set(['provider_error']));
    expect(stopped.trials.length).toBeLessThan(9);
  });

  test('stops the run for an agent that speaks only another API, but not for one that has done some work', async () => {
    const models = { local: { url: await startFaultyServer(() => undefined), name: 'm' } };
    const other = `${post('/api/chat?stream=true')}; exit 1`;
    const stopped = await makeProject({ config: { models, agents: { mine: sh(other) }, repeat: 9 } }).run();
    expect([stopped.exitCode, stopped.stderr]).toEqual([1, expect.stringMatching(/POST \/api\/chat, a route/)]);
    expect(new Set(stopped.trials.map(({ outcome }) => outcome))).toEqual(new Set(['harness_error']));
    expect(stopped.trials.length).toBeLessThan(9);

    const agents = {
      edited: sh(`echo 41 > answer.txt; ${other}`),
      asked: sh(`${post('/v1/chat/completions')}; ${other}`),
      pulls: sh(`${post('/api/pull')}; exit 1`),
    };
    const counted = await makeProject({ config: { models, agents } }).run();
    const seen = Object.keys(agents)
      .map((name) => counted.trial(name))
      .map(({ fault, flagCodes }) => [fault, flagCodes.includes('blame_uncertain')]);
    expect([counted.exitCode, ...seen]).toEqual([0, ['agent', true], ['agent', false], ['agent', false]]);
  });
});
