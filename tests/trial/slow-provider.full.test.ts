import { expect, onTestFinished, test } from 'vitest';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { makeProject, sh } from '../support/project.js';

const SOLVE = { calls: [{ tool: 'run_shell_command', args: { command: 'echo 42 > answer.txt' } }] };

async function runWith(script, config = {}, settings = {}) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  return makeProject({ config: { models: { scripted: { url: model.url, ...settings } }, ...config } }).run();
}

const runBuiltin = async (script, config) => (await runWith(script, config)).trial('builtin');

describeOn('bubblewrap', 'a slow model server', () => {
  test('is waited for, and the wait shows as time to first token', async () => {
    const trial = await runBuiltin(inOrder([SOLVE, { text: 'Done.', delayMs: 6000 }]));
    expect(trial).toMatchObject({ outcome: 'accepted', turns: 2, providerError: null });
    expect(trial.timing.modelMs).toBeGreaterThanOrEqual(6000);
    expect(trial.timing.firstTokenMs).toBeGreaterThanOrEqual(3000);
    expect(trial.timing.modelMs + trial.timing.toolsMs).toBe(trial.agentMs);
  });

  test("that is sound when time runs out leaves the timeout the agent's", async () => {
    const trial = await runBuiltin(inOrder([{ ...SOLVE, delayMs: 600_000 }]), { budget: { time: '4s' } });
    expect(trial).toMatchObject({ outcome: 'timeout', fault: 'agent' });
  });

  test("that fails the control request when time runs out makes it the provider's fault", async () => {
    let isBroken = false;
    const script = ({ tools }) => {
      isBroken ||= tools.length > 1;
      return tools.length > 1
        ? { text: 'Let me', breakOff: 'hang' }
        : isBroken
          ? { error: { status: 500, message: 'broken' } }
          : { text: 'Ready.' };
    };
    const trial = await runBuiltin(script, { budget: { time: '10s' } });
    expect(trial).toMatchObject({ outcome: 'provider_error', score: null, process: { timedOut: true } });
  });
});

describeOn('bubblewrap', 'the control request', () => {
  const refusal = (message) => ({ error: { status: 400, message } });
  const ask = (signal) =>
    `node -e 'fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", signal: ${signal}, body: JSON.stringify({ messages: [{ role: "user", content: "mine" }] }) })'`;

  test('finds a pinned setting that the server refuses before the first trial', async () => {
    const script = (request) =>
      request.reasoning_effort ? refusal('unknown field reasoning_effort') : { text: 'Ready.' };
    const result = await runWith(script, {}, { reasoning: 'medium' });
    expect([result.exitCode, result.error]).toEqual([
      2,
      expect.stringMatching(/pinned reasoning.*reasoning_effort[^]*models.scripted/),
    ]);
  });

  test("passes on a server that knows no max_tokens, so that a bad request stays the agent's", async () => {
    const script = ({ max_tokens, messages }) =>
      max_tokens || messages[0].content === 'mine' ? refusal('bad request') : { text: 'OK' };
    expect((await runWith(script, { agents: { mine: sh(ask('null')) } })).trial('mine').outcome).toBe('agent_error');
  });

  test('clears an agent that gave up on a server that had hung', async () => {
    let isHung = false;
    const script = ({ messages }) => {
      if (isHung) return { error: { status: 503, message: 'unavailable' } };
      isHung = messages[0].content === 'mine';
      return isHung ? { delayMs: 600_000 } : { text: 'Ready.' };
    };
    const result = await runWith(script, { agents: { mine: sh(ask('AbortSignal.timeout(4000)')) } });
    expect(result.trial('mine').outcome).toBe('provider_error');
  });
});
