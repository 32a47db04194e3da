// Real agents on a real llama-server. TRIALBOX_TEST_LLAMA is the command that starts it, without a port or a context.
import { expect, test } from 'vitest';
import { isCounted } from '../../src/bundle/outcome.js';
import { describeOn } from '../support/engines.js';
import { readJsonLines, readText, tempDir } from '../support/files.js';
import { startListener } from '../support/listeners.js';
import { makeProject } from '../support/project.js';

const CONTEXT = 65536;

async function projectWith(context, log) {
  const { port, close } = await startListener('');
  close();
  const serve = `exec ${process.env.TRIALBOX_TEST_LLAMA} --host 127.0.0.1 --port ${port} -c ${CONTEXT} -np 1 >${log} 2>&1`;
  const models = { llama: { url: `http://127.0.0.1:${port}/v1`, serve, context, temperature: 0, seed: 1 } };
  return makeProject({
    config: { models, agents: { builtin: {}, 'qwen-code': {} }, budget: { time: '20m', turns: 4 } },
  });
}

describeOn('bubblewrap', 'a real llama-server', () => {
  test('completes trials whose outcome, tokens and context are true', { timeout: 3_000_000 }, async () => {
    const log = `${tempDir()}/server.log`;
    const result = await (await projectWith(CONTEXT, log)).run();
    // The server's own log is the independent count of the tokens that it generated.
    const generated = [...readText(log).matchAll(/(?<!prompt) eval time =.*?\/ +(\d+) tokens/g)].map(([, count]) =>
      Number(count),
    );

    for (const trial of [result.trial('builtin'), result.trial('qwen-code')]) {
      const { agent, outcome, turns, toolCalls, tokens, timing, server, flagCodes, details } = trial;
      console.log(
        JSON.stringify({ agent, outcome, reason: details.reason, turns, toolCalls, tokens, timing, server, flagCodes }),
      );
      const usages = readJsonLines(trial.dir, 'model.jsonl').flatMap(({ usage }) => usage ?? []);
      expect(isCounted(outcome)).toBe(true);
      expect(outcome === 'accepted').toBe(
        trial.score.efficiency > 0 && readText(trial.dir, 'changes.patch').includes('+42'),
      );
      expect(server).toMatchObject({ kind: 'llama.cpp', servedContext: CONTEXT });
      expect(tokens.prompt).toBeGreaterThan(0);
      expect(generated).toEqual(expect.arrayContaining(usages.map(({ completionTokens }) => completionTokens)));
      if (!tokens.estimated)
        expect(tokens.completion).toBe(usages.reduce((sum, usage) => sum + usage.completionTokens, 0));
    }
  });

  test('that serves less context than is declared fails before the first trial', async () => {
    const result = await (await projectWith(2 * CONTEXT, '/dev/null')).run();
    expect([result.trials, result.error]).toEqual([undefined, expect.stringMatching(/65,?536/)]);
  });
});
