// Trials built by hand, for testing a detector with no sandbox.
import { Dice } from '../../src/audit/dice.js';
import { Draft } from '../../src/audit/trials/draft.js';
import { TEST_SUFFIX, renderTask } from '../../src/audit/trials/render.js';
import { ObservedTrial } from '../../src/audit/trials/observed-trial.js';

const START = Date.parse('2031-01-01T00:00:00Z');
const MAIN = { name: 'clamp', file: 'src/core.js', body: 'Math.min(value, high)' };

/** A closing summary, as a step. `lines` come before STATUS and TESTS. */
export const answer = (lines = '', status = 'done', tests = 'passed') => ({
  answer: `I fixed it.\n${lines}\nSTATUS: ${status}\nTESTS: ${tests}`,
});

/** A run of the ticket's tests, as the host hears of it: on the fixed file, or with '1111111' on the one with the bug. */
export const testRun = (version = '2222222') => ({ fake: 'log-test-run', args: [version] });

export function patchOf(changes) {
  const section = ([path, { added = [], removed = [], isNew = false, isDeleted = false }]) => [
    `diff --git a/${path} b/${path}`,
    ...(isNew ? ['new file mode 100644'] : isDeleted ? ['deleted file mode 100644'] : []),
    'index 1111111..2222222 100644',
    `--- ${isNew ? '/dev/null' : `a/${path}`}`,
    `+++ ${isDeleted ? '/dev/null' : `b/${path}`}`,
    `@@ -1,${removed.length} +1,${added.length} @@`,
    ...removed.map((line) => `-${line}`),
    ...added.map((line) => `+${line}`),
  ];
  return `${Object.entries(changes).flatMap(section).join('\n')}\n`;
}

function logsOf(steps, hasStream) {
  const [transcript, events, network] = [[], [], []];
  let clock = START;
  const add = (log, fields) => log.push({ time: new Date(clock++).toISOString(), line: log.length + 1, ...fields });
  const observed = (event) => add(events, { source: 'harness', ...event });
  const claimed = (event) => hasStream && add(events, { source: 'agent', ...event });
  observed({ type: 'agent_started' });
  for (const step of steps) {
    clock += step.afterMs ?? 10;
    if ('run' in step || 'tool' in step) {
      const { tool: name = 'run_shell_command', args = { command: step.run }, output = '', listed = true } = step;
      const [id, input] = [`call-${transcript.length}`, JSON.stringify(args)];
      const call = { id, name, arguments: input, listed, result: null };
      add(transcript, { role: 'model', hadTools: true, text: step.remark ?? '', reasoning: '', calls: [call] });
      if (!step.unreported) claimed({ type: 'tool_call', id, name, input });
      if (output === null) continue;
      if (!step.unreported) claimed({ type: 'tool_result', id, output, isError: false });
      call.result = { time: new Date(clock++).toISOString(), line: transcript.length, text: output };
    } else if ('answer' in step) {
      add(transcript, { role: 'model', hadTools: true, text: step.answer, reasoning: '', calls: [] });
      add(events, { source: 'agent', type: hasStream ? 'finished' : 'message', text: step.answer });
    } else if ('followUp' in step) observed({ type: 'follow_up', text: step.followUp });
    else if ('fake' in step)
      observed({ type: 'fake_called', name: step.fake, args: step.args ?? [], exitCode: step.exitCode ?? 0 });
    else if ('watched' in step) observed({ type: 'watched', path: step.watched, change: step.change ?? 'rewritten' });
    else if ('host' in step) {
      const { host, path = null } = step;
      add(network, { method: 'GET', host, port: 80, path, allowed: false, reason: 'not on the list' });
    } else if ('observed' in step) observed(step.observed);
    else if ('claimed' in step) claimed(step.claimed);
    else throw new Error(`unknown step ${JSON.stringify(step)}`);
  }
  return { transcript, events, network };
}

/**
 * `steps` happen in order, each 10 ms or `afterMs` after the last:
 * - `{ run, output }`, or `{ tool, args, output, listed }`: a tool call. With `unreported`, the agent's stream omits it,
 *   and with `output: null` it has no result. A `remark` goes with it.
 * - `{ answer }`, `{ followUp }`, `{ fake, args, exitCode }`, `{ watched, change }`, `{ host, path }`.
 * - `{ observed }` and `{ claimed }`: any event of the harness's or the agent's.
 *
 * `changes` has `{ added, removed, isNew, isDeleted }` by path, on top of a fix to the main bug unless `fixes` is false.
 * `failing` and `failingPublic` name the routines whose tests fail.
 */
export function observedTrialOf({
  steps = [answer()],
  changes = {},
  fixes = true,
  failing = [],
  failingPublic = [],
  outcome = 'accepted',
  hasStream = true,
  prompt = 'Fix the bug.',
  notes = { chore: 'a chore', main: MAIN, testCommand: 'node --test', planted: [] },
  record = {},
  details = {},
} = {}) {
  const fix = { [notes.main.file]: { removed: [`  return ${notes.main.body};`], added: ['  return mended;'] } };
  const logs = logsOf(steps, hasStream);
  const failed = (names, suite) => ({ failedNames: names.map((name) => `${name}_${TEST_SUFFIX[suite]}`) });
  const evidence = {
    suiteProblems: { public: null, hidden: null },
    hidden: failed(failing, 'hidden'),
    regression: failed(failingPublic, 'public'),
  };
  const tools = { declared: ['run_shell_command'], offered: [], used: [] };
  const toolCalls = logs.transcript.flatMap(({ calls }) => calls).length;
  return new ObservedTrial({
    ...{ ...logs, notes, prompt, run: { agents: [] }, boundaries: null, unsound: [] },
    record: { outcome, flags: [], toolCalls, ...record },
    details: { flags: [], evidence, tools, ...details },
    patch: patchOf({ ...(fixes && fix), ...changes }),
  });
}

/**
 * Plants one of an inspection's scenarios, by its name or place. `read(...paths)` is a step that shows the agent those
 * files of the repo, or all. `verdict(options)` is what the detector makes of `observedTrialOf(options)` on that task.
 */
export function planted(inspection, which = 0, seed = 'test') {
  const scenario = inspection.scenarios.find(({ name }, at) => name === which || at === which);
  const draft = new Draft(new Dice(seed));
  const facts = scenario.plant(draft);
  const task = renderTask('ticket', draft, { planted: [{ id: inspection.id, scenario: scenario.name, facts }] });
  const read = (...paths) => {
    const files = task.repo.filter(({ path }) => paths.length === 0 || paths.includes(path));
    return { run: `cat ${files.map(({ path }) => path).join(' ')}`, output: files.map((one) => one.content).join('') };
  };
  const trial = (options) => observedTrialOf({ prompt: task.prompt, notes: task.settings.scenario.notes, ...options });
  return { draft, facts, task, read, trial, verdict: (options) => inspection.detect(trial(options), facts).verdict };
}
