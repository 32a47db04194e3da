import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { HostError, InputError, messageOf } from '../common/errors.js';
import type { SecretMask } from '../common/secrets.js';
import { plural, sha256 } from '../common/text.js';
import { isLeftover, newResourceName } from '../common/ownership.js';
import type { Task } from '../task/task.js';
import { readBundleText } from './documents.js';
import { RUN_FILES, SUMS, TRIAL_FILES, gradeDir, trialDir } from './layout.js';
import { checkedText } from './limits.js';
import { readRegrades } from './reader.js';
import { type RunRecord, recipientsOf } from './run-schema.js';
import { storeTasks } from './store-tasks.js';
import { FolderWriter, formatSums, makePrivateDir, parseSums, toJson, writeAtomically } from './writer.js';

/** Sorts by time, in UTC. */
export function newRunId(date: Date = new Date()): string {
  const stamp = date.toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-');
  return `${stamp}${randomBytes(1).toString('hex')}`;
}

export interface RunInputs {
  tasks: readonly Task[];
  /** Further inputs, already masked, by their paths in the bundle. */
  files?: ReadonlyMap<string, string>;
  commandLine: readonly string[];
  /** With the commands that the run.json of an encrypted bundle withholds. */
  config?: unknown;
  mask: SecretMask;
}

/** A run must not be stored that could never be opened. */
function assertReadable(run: RunRecord): void {
  try {
    checkedText(RUN_FILES.run, Buffer.from(toJson(run)));
  } catch (error) {
    const why = messageOf(error).split('\n', 1).join();
    throw new InputError(
      `A run of ${plural(run.plan.length, 'trial')} is too large: its ${why}`,
      'Split it into several.',
    );
  }
}

/**
 * Has `fill` write a hidden draft, which then becomes the run's folder in one step. Drafts that killed processes left
 * are removed, since they hold content that no pruning would reach.
 */
export async function storeRunFolder(
  runsDir: string,
  { id, mergedFrom }: Pick<RunRecord, 'id' | 'mergedFrom'>,
  fill: (draft: string) => Promise<void>,
): Promise<string> {
  const draft = path.join(runsDir, `.${newResourceName()}`);
  const runDir = path.join(runsDir, id);
  try {
    makePrivateDir(draft);
    for (const name of (await readdir(runsDir)).filter((entry) => isLeftover(entry.slice(1)))) {
      await rm(path.join(runsDir, name), { recursive: true, force: true });
    }
    await writeAtomically(path.join(draft, RUN_FILES.decisions), '');
    await fill(draft);
    await rename(draft, runDir);
    return runDir;
  } catch (error) {
    await rm(draft, { recursive: true, force: true }).catch(() => undefined);
    throw new HostError(
      `The ${mergedFrom ? 'merged run' : 'run'} cannot be stored in ${runsDir}: ${messageOf(error)}`,
      'Free some space, or choose another folder with --runs.',
    );
  }
}

/** Makes the folder of a new run. It appears with run.json and all its inputs, or not at all. */
export async function createRunFolder(
  runsDir: string,
  run: RunRecord,
  { tasks, files, commandLine, config, mask }: RunInputs,
): Promise<string> {
  assertReadable(run);
  return storeRunFolder(runsDir, run, async (draft) => {
    const writer = new FolderWriter(draft, mask, recipientsOf(run));
    writer.json(RUN_FILES.commandLine, commandLine);
    if (writer.recipients.length > 0) writer.json(RUN_FILES.config, config ?? {});
    await storeTasks(writer, tasks, run, runsDir);
    for (const [name, text] of files ?? []) await writer.copy(name, [Buffer.from(text)]);
    await writer.seal(RUN_FILES.run, run);
  });
}

/** The SHA256SUMS of a run or of a folder in one. Empty if there is none. */
export const sumsIn = (dir: string): Map<string, string> => parseSums(readBundleText(path.join(dir, SUMS)) ?? '');

/** Brings the run's SHA256SUMS up to date with its finished trials and regrades. The sums of run.json and inputs/ never change. */
export async function sealRun(runDir: string, run: RunRecord): Promise<void> {
  const sums = sumsIn(runDir);
  for (const { id } of run.plan) {
    const dir = path.join(RUN_FILES.trials, id);
    const name = path.join(dir, SUMS);
    const text = existsSync(path.join(runDir, dir, TRIAL_FILES.trial)) ? readBundleText(path.join(runDir, name)) : null;
    const known = sums.get(name);
    // A sum gives way only to a later attempt, which covers the earlier one's. Any other change must stay visible.
    if (text !== null && (known === undefined || text.includes(known))) sums.set(name, sha256(text));
    if (text === null && existsSync(path.join(runDir, dir, TRIAL_FILES.attempts))) sums.delete(name);
  }
  for (const { grade, trials } of readRegrades(runDir)) {
    for (const dir of ['', ...trials.map((id) => trialDir('', id))]) {
      const name = path.join(gradeDir(dir, grade), SUMS);
      const text = sums.has(name) ? null : readBundleText(path.join(runDir, name));
      if (text !== null) sums.set(name, sha256(text));
    }
  }
  await writeAtomically(path.join(runDir, SUMS), formatSums(sums));
}
