// Makes many checked tasks of one repo.
import { existsSync } from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import type { RunObserver } from '../../batch/observer.js';
import { openTaskPreparer } from '../../batch/task-preparer.js';
import type { Classification } from '../../common/classifications.js';
import { InputError } from '../../common/errors.js';
import { sum } from '../../common/numbers.js';
import { withTempDir } from '../../common/temp-dir.js';
import type { LoadedConfig } from '../../config/load.js';
import { GitError } from '../../repo/git-process.js';
import { groupBy } from '../../stats/statistics.js';
import type { Origin } from '../../task/origin.js';
import { matcherFor } from '../../task/paths.js';
import { type History, listCommits, openHistory, ownFoldersIn, stemOf } from '../from-commit/history.js';
import { type OwnSettings, testMatcher } from '../from-commit/own-settings.js';
import { UnfitCommit } from '../from-commit/split.js';
import { bugCandidates } from './bug.js';
import { Dropped, PassedOver } from './dropped.js';
import { relatedCases } from './examples.js';
import { issuesAt } from './issues.js';
import { type SearchLedger, adoptTasks, ledgerPath, readLedger, saveLedger } from './ledger.js';
import { PastLabs } from './past-lab.js';
import { type PastWork, proposePastWork } from './past-work.js';
import { promptFor } from './prompt.js';
import type { Candidate, Proposal } from './proposal.js';
import { rebuildCandidates } from './rebuild.js';
import { type FileRules, RepoFiles } from './repo-files.js';
import { MOST_MISSES_IN_A_ROW, search } from './search.js';
import { surveyToday } from './today.js';
import { Workshop } from './workshop.js';
import { type Writer, openWriter, writerConfig } from './writer.js';

type Source = Origin['source'];

export interface FromRepoOptions extends LoadedConfig, Pick<FileRules, 'decide'> {
  repo: string;
  count: number;
  sources: readonly Source[];
  jobs: number;
  settings: OwnSettings;
  leaveOut: readonly string[];
  /** A key under `models`. */
  writer: string | undefined;
  /** The URL of the repo's issues. */
  issues: string | undefined;
  classify(): Promise<Classification>;
  signal: AbortSignal;
  observer: Pick<RunObserver, 'onStatus' | 'onWarning'>;
  /** `tasks` is how many there are now, and `left` how many candidates. */
  onTried(step: { id: string; dropped: string | null; tasks: number; left: number }): void;
}

export interface Yield {
  /** All of the repo's, with those of earlier runs. */
  tasks: { id: string; source: Source }[];
  dropped: { source: Source; reason: string; count: number }[];
}

function yieldOf({ made, dropped }: SearchLedger, tasksDir: string, untried: readonly Candidate[] = []): Yield {
  const all = Object.entries(made).map(([id, { source }]) => ({ id, source }));
  const tasks = all.filter(({ id }) => existsSync(path.join(tasksDir, id)));
  const removed = all
    .filter((task) => !tasks.includes(task))
    .map(({ source }) => ({ source, reason: 'its task was removed' }));
  const left = untried.map(({ source }) => ({
    source,
    reason: `it waits for the next run, since ${MOST_MISSES_IN_A_ROW} commits in a row gave no task`,
  }));
  const groups = groupBy(
    [...Object.values(dropped), ...removed, ...left],
    ({ source, reason }) => `${source} ${reason}`,
  );
  return {
    tasks,
    dropped: [...groups.values()]
      .flatMap((same) => same.slice(0, 1).map(({ source, reason }) => ({ source, reason, count: same.length })))
      .sort((a, b) => b.count - a.count),
  };
}

/** Git's own complaints are about one commit, such as one whose files a partial clone lacks. */
const asDropped = (error: unknown): unknown =>
  error instanceof UnfitCommit
    ? new PassedOver(error.message)
    : error instanceof GitError
      ? new Dropped('git cannot read it', error.message)
      : error;

async function finishTask(
  { id, source, group }: Candidate,
  proposal: Proposal,
  work: PastWork,
  writer: Writer | null,
  name: string,
): Promise<void> {
  const { workshop, today } = work;
  const isTestPath = (file: string): boolean =>
    today.lab.equipment.task.isTestPath(file) || proposal.hidden.paths.includes(file);
  const prompt = await promptFor(proposal, workshop.store, isTestPath, writer);
  const { variants, rejected } = proposal.strength;
  const failing = relatedCases([...proposal.revealing.values()].flat());
  const unseen = failing.length - sum(proposal.examples.map(({ shown }) => shown));
  const origin = { source, group, writer: prompt.writer, strength: { variants, rejected, unseen } };
  await workshop.publish(
    { id, prompt: prompt.text, heading: `Made from ${name} by "trialbox task from-repo".` },
    proposal,
    origin,
  );
}

/** Gives the candidates that it gave up on. */
async function makeTasks(
  options: FromRepoOptions,
  history: History,
  ledger: SearchLedger,
  save: () => void,
  defer: (cleanUp: () => Promise<void> | void) => void,
): Promise<Candidate[]> {
  const { config, observer, settings, leaveOut } = options;
  // An error that is no candidate's own ends the others that are under way too.
  const failed = new AbortController();
  const signal = AbortSignal.any([options.signal, failed.signal]);
  const [{ name, store }, stem] = [history, stemOf(history)];
  const onStatus = (line: string): void => observer.onStatus(line);
  const issueIn = issuesAt(options.issues, signal);
  const model = options.writer === undefined ? null : writerConfig(config, options.writer);
  const [{ sha: head } = { sha: '' }] = await listCommits(history, ['HEAD']);
  if (head.length > 40) throw new InputError(`${name} uses SHA-256, which a task cannot.`, 'Use a clone with SHA-1.');
  const repo = new RepoFiles(history, ledger, {
    ownFolders: await ownFoldersIn(history, config),
    isNamedToLeaveOut: matcherFor(leaveOut),
    isTest: testMatcher(settings),
    decide: (secrets) => options.decide(secrets),
  });
  const files = await repo.at(head);
  const classification = settings.classification ?? ledger.classification ?? (await options.classify());
  ledger.classification = classification;
  save();
  const fresh = await repo.since(ledger.head, head);
  const present = yieldOf(ledger, config.tasks).tasks.map(({ source }) => source);
  if (present.length >= options.count && fresh.size === 0) return [];

  const writer =
    model &&
    (await openWriter(
      options.writer ?? '',
      model,
      { id: name, spec: { classification } },
      { cwd: options.dir, signal, onStatus },
    ));
  defer(() => writer?.close());
  // Each task would announce its own baseline.
  const quiet = {
    onWarning: (line: string) => observer.onWarning(line),
    onStatus: (line: string) => /^Checking the task /.test(line) || onStatus(line),
  };
  const preparer = await openTaskPreparer({ config, configDir: options.dir, signal, observer: quiet, defer });
  const turns = pLimit(options.jobs);
  const workshop = new Workshop(config, preparer, store, { ...settings, classification }, turns, signal);
  const { today, unstable } = await surveyToday(workshop, stem, files, { ...quiet, defer }).catch((cause: unknown) => {
    const error = asDropped(cause);
    if (!(error instanceof Dropped)) throw error;
    throw new InputError(
      `${name} gives no tasks: ${error.message}.\n${error.detail}`.trim(),
      'Say how to install and run its tests with --settings.',
    );
  });
  const place = { workshop, today, unstable, split: repo.split.bind(repo) };
  const work = { ...place, issueIn, labs: new PastLabs(place) };
  const ofHistory = (await repo.commits(head)).map((commit): Candidate => {
    const id = `${stem}-${commit.sha.slice(0, 7)}`;
    return {
      source: 'history',
      id,
      group: commit.sha,
      version: '',
      propose: (claim) => proposePastWork(work, id, commit, claim),
    };
  });
  const all = [...ofHistory, ...rebuildCandidates(today, stem), ...bugCandidates(today, stem)];
  // A function's overloads share its name, and so its task.
  const candidates = [...groupBy(all, ({ id }) => id).values()]
    .flatMap((same) => same.slice(0, 1))
    .filter(({ source }) => options.sources.includes(source));
  const counts = [...groupBy(candidates, ({ source }) => source)].map(([source, own]) => `${own.length} ${source}`);
  onStatus(`Candidates: ${counts.join(', ') || 'none'}`);
  const untried = await search({
    ...options,
    candidates,
    isNew: ({ group }) => fresh.has(group),
    ledger,
    present,
    async make(candidate, claim) {
      signal.throwIfAborted();
      if ([config.tasks, config.hiddenTests].some((folder) => existsSync(path.join(folder, candidate.id))))
        throw new Dropped('another task has its name');
      try {
        const proposal = await candidate.propose(claim);
        await turns(() => finishTask(candidate, proposal, work, writer, name));
      } catch (cause) {
        signal.throwIfAborted();
        const error = asDropped(cause);
        if (!(error instanceof Dropped)) failed.abort(error);
        throw error;
      }
    },
    onTried({ id }, dropped, left) {
      save();
      options.onTried({
        id,
        dropped: dropped?.message ?? null,
        tasks: yieldOf(ledger, config.tasks).tasks.length,
        left,
      });
    },
  });
  ledger.head = head;
  save();
  return untried;
}

/** When `signal` aborts, it returns what there is so far. */
export function fromRepo(options: FromRepoOptions): Promise<Yield> {
  return withTempDir(async (scratch) => {
    const history = await openHistory(options.repo, scratch);
    const file = ledgerPath(options.config.hiddenTests, stemOf(history));
    const ledger = await readLedger(file);
    await adoptTasks(ledger, options.config, stemOf(history));
    const cleanUps: (() => Promise<void> | void)[] = [];
    let untried: Candidate[] = [];
    try {
      untried = await makeTasks(
        options,
        history,
        ledger,
        () => saveLedger(file, ledger),
        (one) => cleanUps.unshift(one),
      );
    } catch (error) {
      if (!options.signal.aborted) throw error;
    } finally {
      for (const cleanUp of cleanUps) await cleanUp();
    }
    return yieldOf(ledger, options.config.tasks, untried);
  });
}
