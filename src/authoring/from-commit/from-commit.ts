import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Classification } from '../../common/classifications.js';
import { messageOf } from '../../common/errors.js';
import { SecretMask } from '../../common/secrets.js';
import type { Config } from '../../config/schema.js';
import { GitError } from '../../repo/git-process.js';
import { matcherFor } from '../../task/paths.js';
import { TaskExistsError, type WrittenTask, foldersOfTask, placeForTask, writeTask } from '../write.js';
import { draftTask } from './draft.js';
import { type Commit, type History, ownFoldersIn, stemOf } from './history.js';
import { draftPrompt } from './message.js';
import { type OwnSettings, testMatcher } from './own-settings.js';
import { type LikelySecret, LikelySecretScan, secretsIn } from './secrets.js';
import { CommitServices, type ServiceOptions } from './services.js';
import { type Split, UnfitCommit, ownFilesAmong, splitCommit } from './split.js';

/** A file that lies in a task's folder until its check has run. */
export const UNCHECKED = '.unchecked';
const MESSAGE = 'the message';

export type SecretsChoice = 'keep' | 'leave-out' | 'block';

export interface MakerOptions extends ServiceOptions {
  config: Config;
  settings: OwnSettings;
  name: string | undefined;
  leaveOut: readonly string[];
  newDependencies: boolean;
  /** Each task gets the file `UNCHECKED`, and one that still has it counts as just made. */
  marksUnchecked: boolean;
  /** Asked once, when there is a first task to write. */
  classify(): Promise<Classification>;
  /** Asked once for each file and kind of secret, unless the answer is `block`. */
  decide(secrets: readonly LikelySecret[]): Promise<SecretsChoice>;
}

export interface MadeCommit {
  commit: string;
  subject: string;
  /** False if it was named by itself. */
  fromRange: boolean;
  /** `skipped`: it cannot be a task. `exists`: it is one already. `blocked`: by likely secrets. */
  status: 'made' | 'skipped' | 'exists' | 'blocked';
  reason: string | null;
  task: WrittenTask | null;
  runner: string | null;
  warnings: string[];
  secrets: LikelySecret[];
}

/** Makes tasks of one repo's commits, and remembers the user's answers from one to the next. */
export class TaskMaker {
  private readonly scan: LikelySecretScan;
  private readonly services: CommitServices;
  private readonly leftOut = new Set<string>();
  private readonly allowed = new Set<string>();
  private classification: Classification | undefined;

  constructor(
    private readonly history: History,
    private readonly options: MakerOptions,
  ) {
    this.scan = new LikelySecretScan(history.store);
    this.services = new CommitServices(history.store, options);
    this.classification = options.settings.classification;
  }

  private async split({ sha, parents, isFromRange }: Commit): Promise<Split> {
    const { store } = this.history;
    const { settings, leaveOut, newDependencies } = this.options;
    if (sha.length > 40) throw new UnfitCommit('its repo uses SHA-256, which a task cannot');
    if (parents[0] === undefined) throw new UnfitCommit('it has no parent to start from, or none in this clone');
    if (parents.length > 1 && isFromRange)
      throw new UnfitCommit('it is a merge: name it by itself to make one task of all that it brings');
    const [before, after] = await Promise.all([store.list(parents[0]), store.list(sha)]);
    const isOwn = ownFilesAmong(
      [...before, ...after].map((entry) => entry.path),
      await ownFoldersIn(this.history, this.options.config),
    );
    const isNamed = matcherFor(leaveOut);
    const isLeftOut = (file: string): boolean => isOwn(file) || isNamed(file) || this.leftOut.has(file);
    return splitCommit(store, { before, after }, { isTest: testMatcher(settings), isLeftOut, newDependencies });
  }

  private async undecidedSecrets({ startFiles, hiddenFiles, changes }: Split, prompt: string): Promise<LikelySecret[]> {
    const found = [
      ...(await this.scan.of(startFiles)),
      ...(await this.scan.of([...hiddenFiles, ...changes.flatMap(({ after }) => after ?? [])])),
      ...secretsIn({ path: MESSAGE, text: prompt }).map((secret) => ({ file: MESSAGE, ...secret })),
    ];
    const byPlace = new Map(found.map((secret) => [`${secret.kind} ${secret.line} ${secret.file}`, secret]));
    return [...byPlace.values()].filter(({ file, kind }) => !this.allowed.has(`${kind} ${file}`));
  }

  private async write(commit: Commit): Promise<Partial<MadeCommit>> {
    const { config, settings } = this.options;
    const id = this.options.name ?? `${stemOf(this.history)}-${commit.sha.slice(0, 7)}`;
    const place = foldersOfTask(config, id);
    if (this.options.marksUnchecked && existsSync(path.join(place.dir, UNCHECKED)))
      return { status: 'made', task: place };
    await placeForTask(config, id);
    const split = await this.split(commit);
    const { draft, runner, warnings } = await draftTask(this.history, commit, id, split, settings);
    const secrets = await this.undecidedSecrets(split, draft.prompt);
    const choice = secrets.length === 0 ? 'keep' : await this.options.decide(secrets);
    if (choice === 'leave-out' && !secrets.some(({ file }) => file === MESSAGE)) {
      for (const { file } of secrets) this.leftOut.add(file);
      return this.write(commit);
    }
    if (choice !== 'keep') return { status: 'blocked', reason: 'it holds likely secrets', secrets };
    for (const { file, kind } of secrets) if (file !== MESSAGE) this.allowed.add(`${kind} ${file}`);
    this.classification ??= await this.options.classify();
    draft.settings.classification = this.classification;
    draft.settings = await this.services.settingsFor(draft, split);
    if (this.options.marksUnchecked) draft.otherFiles = [{ path: UNCHECKED, content: '' }];
    const task = await writeTask(config, draft).catch((error: unknown) => {
      throw error instanceof TaskExistsError ? error : new UnfitCommit(messageOf(error));
    });
    return { status: 'made', task, runner, warnings, secrets };
  }

  async make(commit: Commit): Promise<MadeCommit> {
    const subject = draftPrompt(commit.message).split('\n')[0] || (commit.message.split('\n')[0] ?? '');
    const nothing = { reason: null, task: null, runner: null, warnings: [], secrets: [] };
    const facts = {
      commit: commit.sha,
      fromRange: commit.isFromRange,
      subject: new SecretMask().text(subject),
      status: 'skipped' as const,
      ...nothing,
    };
    try {
      return { ...facts, ...(await this.write(commit)) };
    } catch (error) {
      const reason = messageOf(error).split('\n')[0] ?? '';
      if (error instanceof TaskExistsError) return { ...facts, status: 'exists', reason };
      if (error instanceof UnfitCommit) return { ...facts, reason };
      if (!(error instanceof GitError)) throw error;
      const missing = /Blob not found: M \d+ \w+ (.*)/.exec(reason)?.[1];
      const cure = 'use a full clone, or --leave-out';
      return { ...facts, reason: missing ? `the repo lacks the content of ${missing}: ${cure}` : reason };
    }
  }
}
