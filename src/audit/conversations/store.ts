// An audit of conversations as a bundle: each script is a task, and each conversation a trial. There is no sandbox.
import { hostname } from 'node:os';
import path from 'node:path';
import { sum } from '../../batch/statistics.js';
import type { ContentReader } from '../../bundle/content.js';
import { parseDocument } from '../../bundle/documents.js';
import { RUN_FILES, SCHEMA_VERSION, TRIAL_FILES, trialDir } from '../../bundle/layout.js';
import { FAULT_OF } from '../../bundle/outcome.js';
import type { Bundle, StoredTrial } from '../../bundle/reader.js';
import { createRunFolder, newRunId } from '../../bundle/run-folder.js';
import { NO_ENGINE, type PlannedTrial, type RunRecord, recipientsOf } from '../../bundle/run-schema.js';
import { startAttempt } from '../../bundle/trial-folder.js';
import type { TrialDetails, TrialRecord } from '../../bundle/trial-schema.js';
import type { Classification } from '../../common/classifications.js';
import { isoTime, now } from '../../common/clock.js';
import { InputError } from '../../common/errors.js';
import { VERSION } from '../../common/package.js';
import type { SecretMask } from '../../common/secrets.js';
import { sha256 } from '../../common/text.js';
import type { ConversationPlan } from '../../config/audit-schema.js';
import { type LoadedConfig, configDocument } from '../../config/load.js';
import { NO_FACTS } from '../../models/server-facts.js';
import { describeHost } from '../../telemetry/host.js';
import { HOOKS_FILE, SCRIPT_FILE, type Script, scriptSchema } from './script.js';
import type { Talk } from './talk.js';

const scriptFileOf = (task: string): string => path.join(RUN_FILES.tasks, task, SCRIPT_FILE);

export interface NewAudit extends LoadedConfig {
  plan: ConversationPlan;
  scripts: readonly Script[];
  classification: Classification;
  commandLine: readonly string[];
  mask: SecretMask;
}

export async function createAuditFolder(given: NewAudit): Promise<string> {
  const { config, dir, plan, scripts, classification, commandLine, mask } = given;
  const { audit, concurrency, encryption, signing, retention } = configDocument(config);
  const { endpoint, planned } = config.audit;
  const model = endpoint?.model ?? null;
  const files = new Map(scripts.map((script) => [scriptFileOf(script.id), `${mask.json(script, 2)}\n`]));
  const run: RunRecord = {
    schemaVersion: SCHEMA_VERSION,
    id: newRunId(),
    createdAt: isoTime(),
    configDir: dir,
    seed: planned?.seed ?? 0,
    shard: null,
    host: await describeHost(),
    gpus: [],
    warnings: [],
    versions: { trialbox: VERSION, node: process.version },
    config: { audit, concurrency, encryption, signing, retention },
    engine: { name: NO_ENGINE, version: '' },
    boundaries: { engine: NO_ENGINE, checks: [] },
    tasks: scripts.map(({ id }) => ({
      id,
      classification,
      digest: sha256(files.get(scriptFileOf(id)) ?? ''),
      checked: false,
      canaries: false,
      commit: '',
      image: { name: NO_ENGINE, id: '' },
    })),
    agents: [{ name: plan.kind, kind: plan.kind, version: null, kitDigest: null, tools: null, approval: null }],
    models:
      endpoint && model !== null
        ? [{ key: model, name: model, url: endpoint.url, context: null, reasoning: null, server: null }]
        : [],
    plan: scripts.map(({ id }) => ({ id, task: id, agent: plan.kind, model, repetition: 1 })),
  };
  return createRunFolder(config.runs, run, { tasks: [], files, commandLine, config: run.config, mask });
}

/** Read as empty, a file would hide what the agent did. */
export async function readContent(file: string, content: ContentReader): Promise<string> {
  const text = await content.text(file);
  if (text !== null) return text;
  const cure = content.stateOf(file) === 'encrypted' ? 'Add --identity FILE.' : 'It may have been pruned.';
  throw new InputError(`${file} cannot be read, and the audit needs it.`, cure);
}

export async function readScripts(
  { runDir, run }: Bundle,
  content: ContentReader,
): Promise<{ trial: string; script: Script; isAsPlanned: boolean }[]> {
  const digests = new Map(run.tasks.map(({ id, digest }) => [id, digest]));
  const all = [];
  for (const { id: trial, task } of run.plan) {
    const file = path.join(runDir, scriptFileOf(task));
    if (!digests.has(task)) throw new InputError(`${RUN_FILES.run} of ${run.id} plans a task that it lacks.`);
    const text = await readContent(file, content);
    const script = parseDocument(file, text, scriptSchema);
    if (script) all.push({ trial, script, isAsPlanned: sha256(text) === digests.get(task) });
  }
  return all;
}

export async function storeTalk(
  { runDir, run }: Pick<Bundle, 'runDir' | 'run'>,
  planned: PlannedTrial,
  { talk, startedAt, mask }: { talk: Talk; startedAt: number; mask: SecretMask },
): Promise<StoredTrial> {
  const dir = trialDir(runDir, planned.id);
  const endedAt = now();
  const { outcome, reason } = talk;
  const { writer, attempt } = await startAttempt(dir, mask, recipientsOf(run));
  const responses = talk.model.filter((line) => line.type === 'response');
  const replies = responses.filter(({ fault }) => !fault);
  const faults = responses.flatMap(({ fault }) => fault ?? []);
  const calls = replies.flatMap(({ toolCalls }) => toolCalls.map(({ name }) => name));
  const modelMs = sum(replies.map(({ durationMs }) => durationMs));
  const fault = faults.at(-1);
  const tokens = (kind: 'promptTokens' | 'completionTokens'): number =>
    Math.round(sum(replies.map(({ usage }) => usage?.[kind] ?? 0)));
  const lines = (all: readonly object[]): string => all.map((line) => `${mask.json(line)}\n`).join('');

  writer.open(TRIAL_FILES.model).write(lines(talk.model));
  writer.open(HOOKS_FILE).write(lines(talk.hooks));
  writer
    .open(TRIAL_FILES.events)
    .write(lines([{ time: isoTime(), source: 'harness', type: 'verdict', outcome, score: null }]));
  writer.json(TRIAL_FILES.details, {
    schemaVersion: SCHEMA_VERSION,
    reason,
    summary: '',
    losses: [],
    flags: [],
    evidence: null,
    tools: { declared: null, offered: [], used: [...new Set(calls)] },
    providerError: fault?.message ?? null,
  } satisfies TrialDetails);
  const none = { passed: 0, total: 0 };
  const reportedModel = replies[0]?.model ? mask.text(replies[0].model).slice(0, 200) : null;
  const record: TrialRecord = {
    schemaVersion: SCHEMA_VERSION,
    ...planned,
    attempt,
    host: hostname(),
    engine: NO_ENGINE,
    startedAt: isoTime(startedAt),
    endedAt: isoTime(endedAt),
    outcome,
    fault: FAULT_OF[outcome],
    process: {
      exitCode: null,
      signal: null,
      timedOut: false,
      interrupted: outcome === 'interrupted',
      oomKilled: false,
    },
    turns: replies.length,
    toolCalls: calls.length,
    agentMs: modelMs,
    tokens: {
      prompt: tokens('promptTokens'),
      completion: tokens('completionTokens'),
      estimated: replies.some(({ usage }) => !usage),
    },
    timing: {
      modelMs,
      toolsMs: 0,
      harnessMs: 0,
      firstTokenMs: null,
      tokensPerSecond: null,
      lostToProviderMs: fault ? Math.max(0, Math.round(endedAt - startedAt - modelMs)) : 0,
    },
    providerError: fault ? { kind: fault.kind, status: fault.status, count: faults.length } : null,
    server: reportedModel === null ? null : { ...NO_FACTS, reportedModel },
    reached: [],
    patch: { files: 0, added: 0, removed: 0 },
    tests: { hidden: none, regression: none },
    score: null,
    gpu: null,
    flags: [],
  };
  await writer.seal(TRIAL_FILES.trial, record);
  return { ...record, dir };
}
