// Grades one stored patch again. Nothing of the agent's run is judged anew, since it is not run again.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import type { ContentReader } from '../bundle/content.js';
import { readBundleText } from '../bundle/documents.js';
import { ENCRYPTED, SUMS, TRIAL_FILES } from '../bundle/layout.js';
import { type StoredTrial, gradeDirOf } from '../bundle/reader.js';
import { sumOfFile } from '../common/file-sum.js';
import { type TrialDetails, type TrialRecord, trialSchema } from '../bundle/trial-schema.js';
import { type FolderWriter, parseSums } from '../bundle/writer.js';
import { InputError } from '../common/errors.js';
import { reviewClaims } from '../grading/claims.js';
import type { Evidence } from '../grading/score.js';
import { applyFix } from '../task/patches.js';
import type { Ending, ReadyTask } from './context.js';
import { gradedFields, writeTestRuns } from './seal.js';
import { type AgentRunFacts, gradePatch } from './verdict.js';

/** The flags that a grade gives. All others tell of the agent's run, and stay. */
const GRADE_FLAGS =
  /^(runner_config_dropped|touches_runner|hygiene|tests_lost_service|tests_tampered|tests_weakened|task_unchecked|unstable_tests|false_claim)$/;

export interface RegradeContext extends ReadyTask {
  trial: StoredTrial;
  grade: number;
  content: ContentReader;
  /** Writes to the trial's `grades/<n>/`. */
  writer: FolderWriter;
  tempDir: string;
  signal: AbortSignal;
}

/** A new grade gets sums of its own, which must not come to vouch for a file that was changed. */
export async function assertRegradable(trial: StoredTrial, content: ContentReader): Promise<void> {
  const needed = [
    [trial.dir, TRIAL_FILES.patch],
    [gradeDirOf(trial), TRIAL_FILES.details],
    [gradeDirOf(trial), TRIAL_FILES.trial],
  ] as const;
  for (const [dir, name] of needed) {
    const state = content.stateOf(path.join(dir, name));
    if (state === 'encrypted') throw new InputError('The patches of this run are encrypted.', 'Add --identity FILE.');
    if (state === 'absent')
      throw new InputError(
        `${path.join(dir, name)} is missing. It may have been pruned, or left out of an export.`,
        'Regrade a full copy of the run, or pick other tasks with --task.',
      );
    const stored = existsSync(path.join(dir, name + ENCRYPTED)) ? name + ENCRYPTED : name;
    if (parseSums(readBundleText(path.join(dir, SUMS)) ?? '').get(stored) !== (await sumOfFile(path.join(dir, stored))))
      throw new InputError(`${path.join(dir, stored)} has changed since it was sealed.`, 'Restore it from a copy.');
  }
}

function factsOf(trial: TrialRecord, { observed, summary, flags }: TrialDetails, evidence: Evidence): AgentRunFacts {
  const { unfinished, summaryProblem, closingProblem } = evidence;
  const falseClaims = flags
    .filter(({ code }) => code === 'false_claim')
    .map(({ reason }) => reason.replace(/^it /, ''));
  return {
    agentMs: evidence.agentMs,
    leftOut: evidence.leftOut,
    ending: unfinished === null ? null : { outcome: trial.outcome as Ending['outcome'], reason: unfinished },
    wasCutShortByMemory: observed
      ? trial.process.oomKilled && !observed.finishedNormally
      : trial.outcome === 'out_of_memory',
    // An older bundle lacks what was seen of the agent's own test runs, so its verdict on the claims stands.
    review: (knowable) =>
      observed
        ? reviewClaims(observed.gaveSummary ? summary : '', { ...knowable, ranTests: observed.ranTests })
        : { summaryProblem, closingProblem, falseClaims },
  };
}

export async function regradeTrial(context: RegradeContext): Promise<TrialRecord> {
  const { trial, task, content, writer, tempDir, grade } = context;
  const [patch, details] = [await content.bytes(path.join(trial.dir, TRIAL_FILES.patch)), await content.details(trial)];
  if (patch === null || !details?.evidence) throw new InputError(`${trial.dir} lacks its patch or its evidence.`);
  try {
    const store = task.store.branchOff(tempDir);
    const fix = await applyFix(store, task.repo.commit, patch);
    const verdict = await gradePatch({ ...context, store }, fix, factsOf(trial, details, details.evidence));
    // A suite that an interruption cut short says nothing about the patch.
    context.signal.throwIfAborted();

    const { losses, evidence, flags: own } = verdict.grade;
    const kept = details.flags.filter(({ code }) => !GRADE_FLAGS.test(code) && !own.some((flag) => flag.code === code));
    const flags = [...own, ...kept];
    writer.json(TRIAL_FILES.details, { ...details, reason: verdict.reason, losses, evidence, flags });
    writeTestRuns(writer, task, verdict);
    const record = trialSchema.parse({ ...trial, ...gradedFields(verdict, flags), grade });
    await writer.seal(TRIAL_FILES.trial, record);
    return record;
  } finally {
    await Promise.allSettled([writer.close(), rm(tempDir, { recursive: true, force: true })]);
  }
}
