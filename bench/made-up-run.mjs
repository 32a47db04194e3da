// A large run for the viewer, made of copies of one stored trial. Nothing is run, and its figures mean nothing.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const FIXTURE = fileURLToPath(new URL('../tests/fixtures/bundles/format-1', import.meta.url));
const SAMPLE = path.join(FIXTURE, 'trials/answer__builtin__scripted__1');

/** @type {(...parts: string[]) => any} */
const readJson = (...parts) => JSON.parse(readFileSync(path.join(...parts), 'utf8'));
/** @type {<T>(count: number, make: (at: number) => T) => T[]} */
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/**
 * Gives a trial `count` lines of events.jsonl, the model calls that go with them, and a GPU sample a second.
 * @param {string} dir
 * @param {number} count
 */
function writeLongLogs(dir, count) {
  const time = (seconds) => new Date(Date.UTC(2026, 0, 1) + seconds * 1000).toISOString();
  const write = (name, lines) =>
    writeFileSync(path.join(dir, name), lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const [settings, , , request, response] = readFileSync(path.join(SAMPLE, 'model.jsonl'), 'utf8')
    .split('\n', 5)
    .map((line) => JSON.parse(line));
  const output = 'A line of what the tool printed, of a usual length.\n'.repeat(8);
  const turns = times(count / 4, (n) => ({
    n,
    id: `call_${n}`,
    text: `Step ${n}.`,
    input: `{"command":"cat src/${n}.js"}`,
  }));
  const events = turns.flatMap(({ n, id, text, input }) =>
    [
      { type: 'reasoning', text },
      { type: 'message', text },
      { type: 'tool_call', id, name: 'shell', input },
      { type: 'tool_result', id, output, isError: false },
    ].map((event) => ({ time: time(n + 0.8), source: 'agent', ...event })),
  );
  const calls = turns.flatMap(({ n, id, text, input }) => [
    { time: time(n), type: 'message', id, message: { role: 'tool', tool_call_id: `call_${n - 1}`, content: output } },
    { ...request, time: time(n), n, keep: n, messages: [id] },
    {
      ...response,
      time: time(n + 0.7),
      n,
      durationMs: 700,
      text,
      toolCalls: [{ id, name: 'shell', arguments: input, listed: true }],
    },
  ]);
  const unknown = { gttUsedMiB: null, temperatureC: null, throttled: null };
  const sample = ({ n }) => ({
    time: time(n),
    uuid: 'Scripted GPU',
    utilizationPct: 60 + (n % 37),
    vramUsedMiB: 9000 + n,
    powerW: 250 + (n % 53),
    ...unknown,
  });
  write('events.jsonl', events);
  write('model.jsonl', [settings, ...calls]);
  write('gpu.jsonl', turns.map(sample));
}

/**
 * Five setups try each task five times. Returns the id of the one trial that has `events` events.
 * @param {string} runDir
 * @param {{ trials: number, events: number, failureLogs?: boolean }} size With `failureLogs`, each failed trial has a
 * patch that changes nothing and the sample's model.jsonl, so that only that log can explain it.
 * @returns {string}
 */
export function writeMadeUpRun(runDir, { trials, events, failureLogs = false }) {
  const [run, record] = [readJson(FIXTURE, 'run.json'), readJson(SAMPLE, 'trial.json')];
  const plan = times(trials, (at) => {
    const names = {
      task: `task-${Math.floor(at / 25)}`,
      agent: `agent-${at % 5}`,
      model: 'scripted',
      repetition: (Math.floor(at / 5) % 5) + 1,
    };
    return { id: Object.values(names).join('__'), ...names };
  });
  for (const [at, planned] of plan.entries()) {
    const dir = path.join(runDir, 'trials', planned.id);
    const failure = { outcome: 'rejected', fault: 'agent', score: { ...record.score, total: at % 89 } };
    const trial = {
      ...record,
      ...planned,
      agentMs: 20_000 + ((at * 7919) % 400_000),
      ...((at * 31) % 7 <= at % 5 && failure),
    };
    mkdirSync(dir, { recursive: true });
    if (failureLogs && trial.outcome === 'rejected') {
      trial.patch = { files: 0, added: 0, removed: 0 };
      cpSync(path.join(SAMPLE, 'model.jsonl'), path.join(dir, 'model.jsonl'));
    }
    writeFileSync(path.join(dir, 'trial.json'), JSON.stringify(trial, null, 2));
    for (const name of ['details.json', 'boundaries.json']) cpSync(path.join(SAMPLE, name), path.join(dir, name));
  }
  const tasks = [...new Set(plan.map(({ task }) => task))].map((id) => ({ ...run.tasks[0], id }));
  writeFileSync(
    path.join(runDir, 'run.json'),
    JSON.stringify({ ...run, id: path.basename(runDir), tasks, plan }, null, 2),
  );
  writeLongLogs(path.join(runDir, 'trials', plan[0].id), events);
  return plan[0].id;
}
