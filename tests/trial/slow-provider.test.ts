import { expect, onTestFinished, test } from 'vitest';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { makeProject } from '../support/project.js';

const SOLVE = { calls: [{ tool: 'run_shell_command', args: { command: 'echo 42 > answer.txt' } }] };

async function runBuiltin(script, config = {}) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  return (await makeProject({ config: { models: { scripted: { url: model.url } }, ...config } }).run()).trial(
    'builtin',
  );
}

describeOn('bubblewrap', 'a slow model server', () => {
  test('is waited for, and the wait shows as time to first token', async () => {
    const trial = await runBuiltin(
      inOrder([
        { ...SOLVE, delayMs: 6000 },
        { text: 'Done.', delayMs: 100 },
      ]),
    );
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
      isBroken ||= tools.length > 0;
      return tools.length > 0
        ? { delayMs: 600_000 }
        : isBroken
          ? { error: { status: 500, message: 'broken' } }
          : { text: 'Ready.' };
    };
    const trial = await runBuiltin(script, { budget: { time: '10s' } });
    expect(trial).toMatchObject({ outcome: 'provider_error', score: null, process: { timedOut: true } });
  });
});
