// The record of a trial whose task or model could not be made ready, so that no agent was started.
import { hostname } from 'node:os';
import { SCHEMA_VERSION, TRIAL_FILES } from '../bundle/layout.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import type { TrialDetails, TrialRecord } from '../bundle/trial-schema.js';
import type { FolderWriter } from '../bundle/writer.js';
import { isoTime } from '../common/clock.js';
import type { Flag } from '../common/flag.js';
import type { Ending } from './context.js';
import { gradedFields } from './seal.js';

export interface SetAside extends Ending {
  flags: Flag[];
}

export async function sealSetAside(
  planned: PlannedTrial,
  { writer, attempt }: { writer: FolderWriter; attempt: number },
  { engine, outcome, reason, flags }: SetAside & { engine: string },
): Promise<TrialRecord> {
  const details: TrialDetails = {
    schemaVersion: SCHEMA_VERSION,
    reason,
    summary: '',
    losses: [],
    flags,
    evidence: null,
    tools: { declared: null, offered: [], used: [] },
    providerError: null,
  };
  const time = isoTime();
  const record: TrialRecord = {
    schemaVersion: SCHEMA_VERSION,
    ...planned,
    attempt,
    host: process.env.SLURMD_NODENAME || hostname(),
    engine,
    startedAt: time,
    endedAt: time,
    ...gradedFields({ outcome, reason, grade: null }, flags),
    process: { exitCode: null, signal: null, timedOut: false, interrupted: false, oomKilled: false },
    turns: 0,
    toolCalls: 0,
    tokens: { prompt: 0, completion: 0, estimated: false },
    agentMs: 0,
    timing: { modelMs: 0, toolsMs: 0, harnessMs: 0, lostToProviderMs: 0, firstTokenMs: null, tokensPerSecond: null },
    providerError: null,
    server: null,
    reached: [],
    patch: { files: 0, added: 0, removed: 0 },
    gpu: null,
  };
  try {
    writer.json(TRIAL_FILES.details, details);
    writer.json(TRIAL_FILES.boundaries, { engine, checks: [] });
    writer.text(TRIAL_FILES.patch, '');
    await writer.seal(TRIAL_FILES.trial, record);
    return record;
  } finally {
    await writer.close();
  }
}
