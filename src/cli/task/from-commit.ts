import { rm } from 'node:fs/promises';
import path from 'node:path';
import type { TaskCheck } from '../../authoring/check/check-tasks.js';
import { TaskMaker, UNCHECKED } from '../../authoring/from-commit/from-commit.js';
import { listCommits, openHistory } from '../../authoring/from-commit/history.js';
import { readOwnSettings } from '../../authoring/from-commit/own-settings.js';
import { type CleanUp, withCleanUps } from '../../common/clean-ups.js';
import { openTaskPreparer } from '../../batch/task-preparer.js';
import type { Classification } from '../../common/classifications.js';
import { EXIT, InputError } from '../../common/errors.js';
import type { LoadedConfig } from '../../config/load.js';
import { type CommitResult, renderCommits } from '../../report/commits-view.js';
import { withTempDir } from '../../common/temp-dir.js';
import { present, tell } from '../shared/output.js';
import { type CheckFlags, configForChecks, offerInterface, runChecks } from './check.js';
import { Cancelled, type QuestionFlags, questionsFor } from './questions.js';

interface Flags extends CheckFlags, QuestionFlags {
  name?: string;
  classification?: Classification;
  limit?: number;
  testCommand?: string;
  settings?: string;
  newDependencies?: boolean;
  leaveOut?: string[];
  keep?: boolean;
  check: boolean;
}

async function writeTasks(
  { config, dir }: LoadedConfig,
  repo: string,
  revisions: string[],
  flags: Flags,
  defer: (cleanUp: CleanUp) => void,
): Promise<CommitResult[]> {
  const own = await readOwnSettings(flags.settings, flags.testCommand);
  // Ctrl-C ends the process here, and its reaper then removes the sandboxes.
  const { signal } = new AbortController();
  const observer = { onStatus: tell, onWarning: (message: string) => tell(`warning: ${message}`) };
  return withTempDir(async (scratch) => {
    const history = await openHistory(repo, scratch);
    const commits = await listCommits(history, revisions);
    if (flags.name !== undefined && commits.length > 1)
      throw new InputError('--name can name only one task.', 'Give one commit, or leave --name out.');
    const maker = new TaskMaker(history, {
      config,
      settings: { ...own, classification: flags.classification ?? own.classification },
      name: flags.name,
      leaveOut: flags.leaveOut ?? [],
      newDependencies: flags.newDependencies ?? false,
      marksUnchecked: flags.check,
      signal,
      observer,
      openPreparer: flags.check ? () => openTaskPreparer({ config, configDir: dir, signal, observer, defer }) : null,
      ...questionsFor(flags, 'Make no task of this commit'),
    });
    const results: CommitResult[] = [];
    for (const commit of commits) {
      if (results.filter(({ status }) => status === 'made').length >= (flags.limit ?? Infinity)) break;
      const made = await maker.make(commit);
      if (commits.length === 1 && !commit.isFromRange && (made.status === 'skipped' || made.status === 'exists')) {
        const cure =
          made.status === 'exists'
            ? 'Choose another --name, or remove it.'
            : 'A task takes a commit that changes both code and tests.';
        throw new InputError(`${commit.sha.slice(0, 7)} cannot be a task: ${made.reason?.replace(/\.$/, '')}.`, cure);
      }
      if (made.task && commits.length > 1) tell(`Wrote ${made.task.id}`);
      results.push({ ...made, check: null });
    }
    return results;
  });
}

async function checkNewTasks(loaded: LoadedConfig, ids: string[], flags: Flags): Promise<TaskCheck[]> {
  try {
    return ids.length === 0 ? [] : await runChecks(loaded, ids, flags);
  } catch (error) {
    tell(`The new tasks in ${loaded.config.tasks} are not checked. The same command checks them.`);
    throw error;
  }
}

export async function taskFromCommit(repo: string, revisions: string[], flags: Flags): Promise<number> {
  const loaded = await configForChecks(flags);
  const writing = withCleanUps((defer) => writeTasks(loaded, repo, revisions, flags, defer));
  const results = await writing.catch((error: unknown) => {
    if (error instanceof Cancelled) return null;
    throw error;
  });
  if (results === null) {
    if (flags.json) present(flags, { ok: false, commits: [] }, () => '');
    return EXIT.interrupted;
  }

  const ids = flags.check ? results.flatMap(({ task }) => task?.id ?? []) : [];
  const checks = await checkNewTasks(loaded, ids, flags);
  for (const result of results) {
    const { task } = result;
    result.check = checks.find(({ id }) => id === task?.id) ?? null;
    if (task === null || result.check === null) continue;
    // One invalid task stops a whole run. A commit that was named is worth mending, and one of a range is not.
    if (result.check.ok || !result.fromRange || flags.keep) {
      await rm(path.join(task.dir, UNCHECKED), { force: true });
      continue;
    }
    for (const dir of [task.dir, task.hiddenDir]) await rm(dir, { recursive: true, force: true });
    Object.assign(result, { status: 'removed', reason: 'its task fails the check (--keep keeps it)', task: null });
  }

  const count = (status: CommitResult['status']): number => results.filter((result) => result.status === status).length;
  const ok =
    count('made') + count('exists') > 0 &&
    count('blocked') === 0 &&
    checks.length === ids.length &&
    checks.every((check) => check.ok);
  present(flags, { ok, commits: results }, (screen) => renderCommits(results, screen));
  if (count('blocked') > 0)
    tell('\nDecide about the secrets with --leave-out GLOB or --allow-secrets, or run this on a terminal.');
  if (count('made') > 0)
    tell('\nEach prompt.md is a draft. Make it say what is wrong and what is wanted, and not how.');
  offerInterface(checks.filter((check) => check.ok));
  if (checks.length < ids.length) return EXIT.interrupted;
  return ok ? EXIT.done : EXIT.incomplete;
}
