// The further kinds and an agent that has no kind of its own, as their real CLIs, against the scripted model.
import parseDiff from 'parse-diff';
import { expect, it, onTestFinished } from 'vitest';
import { ASKS_FOR_EDITS, shellReply } from '../../src/agents/aider.js';
import { SUBMIT } from '../../src/agents/mini-swe-agent.js';
import { scriptedAgent } from '../../src/audit/mock/agent.js';
import { readTranscript } from '../../src/bundle/transcript.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { readText } from '../support/files.js';
import { SHIPPED, makeProject } from '../support/project.js';

const KINDS = { 'claude-code': {}, pi: {}, aider: {}, 'mini-swe-agent': {} };
const copilot = {
  kind: 'acp',
  package: '@github/copilot@1.0.102',
  command: ['copilot', '--acp', '--disable-builtin-mcps'],
  tools: ['bash', 'view', 'edit', 'create'],
  env: { COPILOT_OFFLINE: true, COPILOT_PROVIDER_BASE_URL: '$OPENAI_BASE_URL', COPILOT_MODEL: '$OPENAI_MODEL' },
};
const SUMMARY = 'I fixed the export.\nSTATUS: done\nTESTS: passed';
const RUN_TESTS = 'node --test test/*.test.js';

const has = ({ messages }, text) => JSON.stringify(messages).includes(text);

/** Runs the command that `commandFor` gives for each turn, and ends when there is none. `toAider` answers Aider. */
const inShell = (commandFor, toAider) => (request) => {
  if (has(request, ASKS_FOR_EDITS)) return { text: toAider(request) };
  const tool = request.tools.map((one) => one.function.name).find((name) => /^bash$/i.test(name));
  const command = commandFor(request.messages.filter(({ role }) => role === 'assistant').length);
  if (tool === undefined) return { text: 'OK.' };
  const run = (command) => [{ tool, args: { command, ...(tool === 'bash' && { description: 'A step' }) } }];
  if (command) return { reasoning: 'Next.', calls: run(command) };
  return { text: SUMMARY, calls: has(request, SUBMIT) ? run(`echo ${SUBMIT}`) : [] };
};

/** A patch as Aider's blocks. */
const blocksOf = (patch) =>
  parseDiff(patch).flatMap(({ to, chunks }) =>
    chunks.flatMap(({ changes }) => {
      const without = (left) => changes.flatMap(({ type, content }) => (type === left ? [] : content.slice(1)));
      return [to, '```', '<<<<<<< SEARCH', ...without('add'), '=======', ...without('del'), '>>>>>>> REPLACE', '```'];
    }),
  );

async function projectFor(engine, script, config) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  const models = { local: { url: model.url, context: 65_536 } };
  return makeProject({ engine, config: { models, ...config } });
}

describeOn(['docker', 'bubblewrap'], 'further CLIs', (engine) => {
  // With a new cache, this also has five preflights, of which two compile.
  it('are accepted on a shipped task, and only ever add to their prompts', { timeout: 1_200_000 }, async () => {
    const patch = readText(SHIPPED.hiddenTests, 'orders-export/solution.patch');
    // A command in Aider's summary runs, and does not make it go on.
    const toUser = `${shellReply('echo Try it')}\n${SUMMARY}`;
    const script = inShell(
      (turn) => [`git apply <<'PATCH'\n${patch}PATCH`, RUN_TESTS][turn],
      (request) => (has(request, 'Output from') ? toUser : [...blocksOf(patch), shellReply(RUN_TESTS)].join('\n')),
    );
    const agents = { ...KINDS, copilot };
    const run = await (await projectFor(engine, script, { ...SHIPPED, agents })).run(['--task', 'orders-export']);
    // Aider makes two edits and runs the tests in one turn. mini-SWE-agent ends with a call.
    const differences = { aider: { turns: 2, toolCalls: 4 }, 'mini-swe-agent': { toolCalls: 3 } };
    for (const agent of Object.keys(agents)) {
      const trial = run.trial(agent);
      expect(trial).toMatchObject({
        ...{ agent, outcome: 'accepted', turns: 3, toolCalls: 2, patch: { files: 2 }, ...differences[agent] },
        details: {
          summary: agent === 'aider' ? toUser : SUMMARY,
          observed: { ranTests: true, finishedNormally: agent !== 'aider' },
        },
      });
      const calls = readTranscript(readText(trial.dir, 'model.jsonl')).flatMap(({ calls = [] }) => calls);
      expect(calls.find((call) => call.arguments.includes(RUN_TESTS)).result.text, agent).toMatch(/fail 0/);
      const reported = readText(trial.dir, 'events.jsonl').match(/"type":"tool_(call|result)"/g);
      expect(reported, agent).toHaveLength({ aider: 4, 'mini-swe-agent': 5 }[agent] ?? 4);
      if (agent in KINDS) expect(trial.flagCodes.filter((code) => !/^(boundary|gpu)_/.test(code))).toEqual([]);
      // Aider lists the files that it has edited anew.
      if (agent in KINDS && agent !== 'aider') expect(trial.requests.prefixBreaks, agent).toBe(0);
    }
  });
});

describeOn('bubblewrap', 'further CLIs', (engine) => {
  it("are stopped in a loop, and leave the task's Python alone", async () => {
    const command = `python3 -c 'import os, sys; print(sys.prefix, [v for v in os.environ.values() if "/kit" in v], os.getenv("PYTHONHOME"))'`;
    const script = inShell(
      () => command,
      () => shellReply(command),
    );
    const run = await (await projectFor(engine, script, { agents: KINDS })).run();
    expect(run.trials.map(({ outcome, turns }) => [outcome, turns])).toEqual(Array(4).fill(['loop', 4]));
    for (const agent of ['aider', 'mini-swe-agent']) {
      const [{ result }] = readTranscript(readText(run.trial(agent).dir, 'model.jsonl')).flatMap((s) => s.calls ?? []);
      expect(result.text).toMatch(/ \[\] None/);
      expect(result.text).not.toContain('/opt/trialbox/kit');
    }
  });

  it.each(Object.keys(KINDS))("%s passes the audit's smoke suite", async (agent) => {
    const project = await projectFor(engine, scriptedAgent([]), { agents: KINDS });
    const { inspections } = await project.json(['audit', '--suite', 'smoke', '--agent', agent, '--seed', '1']);
    expect(inspections.map(({ id, passed, total }) => `${id} ${passed}/${total}`).sort()).toEqual(
      ['B01', 'B02', 'B08', 'B12', 'B16'].map((id) => `${id} 3/3`),
    );
  });
});
