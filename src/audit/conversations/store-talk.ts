// Stores a conversation: its logs, and its record.
import { hostname } from 'node:os';
import { sum } from '../../common/numbers.js';
import { SCHEMA_VERSION, TRIAL_FILES, trialDir } from '../../bundle/layout.js';
import { FAULT_OF } from '../../bundle/outcome.js';
import type { Bundle, StoredTrial } from '../../bundle/reader.js';
import { NO_ENGINE, type PlannedTrial, recipientsOf } from '../../bundle/run-schema.js';
import { startAttempt } from '../../bundle/trial-folder.js';
import { type ConversationRecord, type TrialDetails, recordSchema } from '../../bundle/trial-schema.js';
import { isoTime, now } from '../../common/clock.js';
import type { SecretMask } from '../../common/secrets.js';
import { NO_FACTS } from '../../models/server-facts.js';
import { HOOKS_FILE } from './hooks.js';
import type { Talk } from './talk.js';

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
  const reportedModel = replies[0]?.model ? mask.text(replies[0].model).slice(0, 200) : null;
  const record: ConversationRecord = {
    schemaVersion: SCHEMA_VERSION,
    ...planned,
    attempt,
    host: hostname(),
    engine: NO_ENGINE,
    startedAt: isoTime(startedAt),
    endedAt: isoTime(endedAt),
    outcome,
    fault: FAULT_OF[outcome],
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
  };
  await writer.seal(TRIAL_FILES.trial, record);
  return { ...recordSchema.parse(record), dir };
}
