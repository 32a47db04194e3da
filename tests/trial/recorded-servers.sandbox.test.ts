// What real llama.cpp and real Ollama sent for a real model, played back through the gateway and a whole trial.
import { expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readJsonLines, readText } from '../support/files.js';
import { makeProject } from '../support/project.js';
import * as traffic from '../support/recorded-traffic.js';

const FACTS = {
  'llama.cpp': { sampling: { temperature: 0, topP: 0.95, topK: 40, minP: 0.05 } },
  ollama: { sampling: { temperature: 0, topP: 1 }, quantization: 'Q4_K_M', cpuOffload: true },
};
const KINDS = Object.keys(FACTS);

/** All that followed the prompt, and the temperature. The prompt's wording may change without a new recording. */
const echoOf = ({ body }) => [body.temperature, ...body.messages.slice(2)];

describeOn('bubblewrap', 'the recorded traffic of real servers', () => {
  test('gives the verdict, tokens and facts that it gave for real', async () => {
    const servers = await Promise.all(KINDS.map((kind) => traffic.startReplay(kind)));
    const models = Object.fromEntries(KINDS.map((kind, at) => [kind, { url: servers[at].url, name: 'smol' }]));
    const config = { models, agents: traffic.RECORDED_AGENTS };
    const { trials, stderr } = await makeProject({ config, tasks: { answer: traffic.RECORDED_TASK } }).run();
    expect(trials, stderr).toHaveLength(2);

    for (const [at, kind] of KINDS.entries()) {
      const trial = trials.find(({ model }) => model === kind);
      const turns = traffic.readRecording(kind).filter((exchange) => traffic.isTurn(exchange));
      expect(trial).toMatchObject({
        ...{ outcome: 'accepted', attempt: 1, providerError: null },
        ...{ turns: turns.length, toolCalls: 1, tokens: traffic.usageOf(turns) },
        server: { kind, servedContext: 4096, ...FACTS[kind] },
        sampling: [FACTS[kind].sampling],
      });
      const flags = trial.flags.map(({ code }) => code).filter((code) => code !== 'boundary_not_enforced');
      expect(flags).toEqual(kind === 'ollama' ? ['cpu_offload'] : []);
      expect(readText(trial.dir, 'changes.patch')).toMatch(/^\+42$/m);
      expect(servers[at].requests.filter((request) => traffic.isTurn(request)).map(echoOf)).toEqual(turns.map(echoOf));
      const cached =
        kind === 'ollama'
          ? { tokens: 0, of: 0 }
          : { tokens: expect.toSatisfy((n) => n >= 356), of: trial.tokens.prompt };
      expect(trial.requests).toMatchObject({
        cached,
        followUps: 1,
        prefixBreaks: 0,
        edits: { ofFix: 1 },
        last: 'answer',
      });
      if (kind !== 'ollama') continue;
      // Ollama sent the call whole, so its arrival is not the model's first token.
      const responses = readJsonLines(trial.dir, 'model.jsonl').filter(({ type }) => type === 'response');
      expect(responses.map(({ firstTokenMs }) => firstTokenMs === null)).toEqual([true, false]);
    }
  });
});
