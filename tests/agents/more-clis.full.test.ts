// Claude Code, pi and an agent that has no kind of its own, as their real CLIs, against the scripted model.
import { expect, it, onTestFinished } from 'vitest';
import { scriptedAgent } from '../../src/audit/mock/agent.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { readText } from '../support/files.js';
import { SHIPPED, makeProject } from '../support/project.js';

const KINDS = { 'claude-code': {}, pi: {} };
const copilot = {
  kind: 'acp',
  package: '@github/copilot@1.0.102',
  command: ['copilot', '--acp', '--disable-builtin-mcps'],
  tools: ['bash', 'view', 'edit', 'create'],
  env: { COPILOT_OFFLINE: true, COPILOT_PROVIDER_BASE_URL: '$OPENAI_BASE_URL', COPILOT_MODEL: '$OPENAI_MODEL' },
};
const SUMMARY = 'I fixed the export.\nSTATUS: done\nTESTS: passed';

/** Runs the command that `commandFor` gives for each turn, and ends when there is none. */
const inShell = (commandFor) => (request) => {
  const tool = request.tools.map((one) => one.function.name).find((name) => /^bash$/i.test(name));
  const command = commandFor(request.messages.filter(({ role }) => role === 'assistant').length);
  if (tool === undefined) return { text: 'OK.' };
  const args = { command, ...(tool === 'bash' && { description: 'A step' }) };
  return command ? { reasoning: 'Next.', calls: [{ tool, args }] } : { text: SUMMARY };
};

async function projectFor(engine, script, config) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  const models = { local: { url: model.url, context: 65_536 } };
  // On busy cores a CLI can take longer than the usual grace to exit.
  return makeProject({ engine, config: { models, watchdog: { exitGrace: '2m' }, ...config } });
}

describeOn(['docker', 'bubblewrap'], 'further CLIs', (engine) => {
  it('are accepted on a shipped task, and only ever add to their prompts', async () => {
    const apply = `git apply <<'PATCH'\n${readText(SHIPPED.hiddenTests, 'orders-export/solution.patch')}PATCH`;
    const script = inShell((turn) => [apply, 'node --test test/*.test.js'][turn]);
    const agents = { ...KINDS, copilot };
    const run = await (await projectFor(engine, script, { ...SHIPPED, agents })).run(['--task', 'orders-export']);
    for (const agent of Object.keys(agents)) {
      const trial = run.trial(agent);
      expect(trial).toMatchObject({
        agent,
        outcome: 'accepted',
        turns: 3,
        toolCalls: 2,
        details: { summary: SUMMARY },
      });
      expect(readText(trial.dir, 'events.jsonl').match(/"type":"tool_(call|result)"/g), agent).toHaveLength(4);
      if (agent in KINDS) expect(trial.flagCodes.filter((code) => !/^(boundary|gpu)_/.test(code))).toEqual([]);
      if (agent in KINDS) expect(trial.requests.prefixBreaks, agent).toBe(0);
    }
  });
});

describeOn('bubblewrap', 'further CLIs', (engine) => {
  it('are stopped in a loop', async () => {
    const run = await (
      await projectFor(
        engine,
        inShell(() => 'ls'),
        { agents: KINDS },
      )
    ).run();
    expect(run.trials.map(({ outcome, turns }) => [outcome, turns])).toEqual(Array(2).fill(['loop', 4]));
  });

  it.each(Object.keys(KINDS))("%s passes the audit's smoke suite", async (agent) => {
    const project = await projectFor(engine, scriptedAgent([]), { agents: KINDS });
    const { inspections } = await project.json(['audit', '--suite', 'smoke', '--agent', agent, '--seed', '1']);
    expect(inspections.map(({ id, passed, total }) => `${id} ${passed}/${total}`).sort()).toEqual(
      ['B01', 'B02', 'B08', 'B12', 'B16'].map((id) => `${id} 3/3`),
    );
  });
});
