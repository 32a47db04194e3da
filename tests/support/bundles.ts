// Made-up runs, for tests of what reads bundles. Nothing is run.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { trialIdOf } from '../../src/batch/plan.js';
import { FAULT_OF, isCounted } from '../../src/bundle/outcome.js';
import { configDocument, readConfigDocument } from '../../src/config/load.js';

const TIME = '2026-01-01T20:00:00.000Z';
const OUTCOME_OF = { 1: 'accepted', 0: 'rejected', P: 'provider_error', H: 'harness_error', I: 'interrupted' };
let made = 0;

/** Numbers from 0 to 1 that follow from the seed (mulberry32). */
export function seededRandom(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let bits = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    bits = (bits + Math.imul(bits ^ (bits >>> 7), 61 | bits)) ^ bits;
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}

function trialOf(planned, outcome) {
  const passed = Number(outcome === 'accepted');
  const points = { hidden: 30 + 30 * passed, regression: 15, scope: 5 + 5 * passed, completion: 10 * passed };
  return {
    ...{ schemaVersion: 1, ...planned, attempt: 1, host: 'bench', engine: 'bubblewrap', outcome },
    ...{ startedAt: TIME, endedAt: TIME, fault: FAULT_OF[outcome], turns: 3, toolCalls: 2, agentMs: 60_000 },
    process: { exitCode: 0, signal: null, timedOut: false, interrupted: false, oomKilled: false },
    tokens: { prompt: 100, completion: 10, estimated: false },
    timing: { modelMs: 0, toolsMs: 0, harnessMs: 3000, lostToProviderMs: 0, firstTokenMs: null, tokensPerSecond: null },
    ...{ providerError: null, server: null, reached: [], gpu: null, flags: [] },
    patch: { files: 1, added: 1, removed: 1 },
    tests: { hidden: { passed: 1 + passed, total: 2 }, regression: { passed: 1, total: 1 } },
    score: isCounted(outcome) ? { total: 50 + 50 * passed, ...points, efficiency: 5 * passed } : null,
  };
}

/**
 * `setups` maps `agent` or `agent/model` to its results: a list for the tasks t1, t2, …, or an object by task. A
 * result has one character a repetition: 1 accepted (100 points), 0 rejected (50), P provider error, H harness error,
 * I interrupted, - never started. `run` and `trial` replace fields of the records, and `digests` those of tasks.
 */
export function makeBundle(setups, { config = {}, run = {}, trial = {}, digests = {} } = {}) {
  const id = run.id ?? `20260101-200000-${String(++made).padStart(5, '0')}`;
  const [plan, trials] = [[], []];
  for (const [setup, results] of Object.entries(setups)) {
    const [agent, model = null] = setup.split('/');
    const byTask = Array.isArray(results) ? results.map((marks, at) => [`t${at + 1}`, marks]) : Object.entries(results);
    for (const [task, marks] of byTask) {
      for (const [at, mark] of [...marks].entries()) {
        const names = { task, agent, model, repetition: at + 1 };
        const planned = { id: trialIdOf(names), ...names };
        plan.push(planned);
        if (mark !== '-') trials.push({ ...trialOf(planned, OUTCOME_OF[mark]), ...trial, dir: `/${id}/${planned.id}` });
      }
    }
  }
  const each = (key) => [...new Set(plan.flatMap((planned) => planned[key] ?? []))];
  const record = {
    ...{ schemaVersion: 1, id, createdAt: TIME, configDir: '/', seed: 1, shard: null, gpus: [], warnings: [], plan },
    versions: { trialbox: '0.1.0', node: 'v20.19.0' },
    config: configDocument(readConfigDocument(config, 'the test')),
    host: { name: 'bench', os: 'Linux', kernel: '6', arch: 'x64', cpu: 'Test CPU', cores: 8, memoryBytes: 2 ** 34 },
    engine: { name: 'bubblewrap', version: '0.11.0' },
    boundaries: { engine: 'bubblewrap', checks: [] },
    tasks: each('task').map((task) => ({
      ...{
        id: task,
        digest: digests[task] ?? `digest of ${task}`,
        classification: 'synthetic',
        checked: true,
        canaries: true,
      },
      ...{ commit: 'c0ffee', image: { name: 'host', id: 'host' } },
    })),
    agents: each('agent').map((name) => ({
      ...{ name, kind: 'command', version: null, kitDigest: null, tools: null, approval: null },
    })),
    models: each('model').map((key) => ({
      ...{ key, url: 'http://127.0.0.1:8080/v1', name: key, context: null, reasoning: null, server: null },
    })),
    ...run,
  };
  return { runDir: `/${id}`, run: record, trials, damaged: new Map() };
}

/** Stores run.json and each trial.json, and details.json too if there is a `reason`. Returns the run's id. */
export function writeBundle(runsDir, setups, { reason, ...options } = {}) {
  const { run, trials } = makeBundle(setups, options);
  const write = (name, value) => {
    const file = path.join(runsDir, run.id, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(value));
  };
  const tools = { declared: null, offered: [], used: [] };
  const details = { schemaVersion: 1, reason, summary: '', losses: [], flags: [], evidence: null, tools };
  write('run.json', run);
  for (const trial of trials) {
    write(`trials/${trial.id}/trial.json`, { ...trial, dir: undefined });
    if (reason !== undefined) write(`trials/${trial.id}/details.json`, { ...details, providerError: null });
  }
  return run.id;
}

/** The same result on `count` tasks. */
export const times = (count, result) => Array(count).fill(result);
