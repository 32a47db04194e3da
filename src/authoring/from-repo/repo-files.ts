// Which of a repo's files and commits tasks may be made of.
import { posix } from 'node:path';
import { InputError } from '../../common/errors.js';
import { isProse } from '../../ecosystems/file-kinds.js';
import { mayHoldInlineTests } from '../../ecosystems/ecosystems.js';
import { nameClashAmong } from '../../repo/file-names.js';
import { GitError } from '../../repo/git-process.js';
import type { StoredEntry } from '../../repo/git-store.js';
import { isDependencyFile } from '../../task/paths.js';
import type { SecretsChoice } from '../from-commit/from-commit.js';
import { type Commit, type History, parseCommit } from '../from-commit/history.js';
import { type LikelySecret, LikelySecretScan, describeSecrets } from '../from-commit/secrets.js';
import { SUBMODULE_MODE, type Split, ownFilesAmong, splitCommit } from '../from-commit/split.js';
import { grammarOf } from '../syntax/parse.js';
import { Dropped } from './dropped.js';
import type { SearchLedger } from './ledger.js';

const MOST_COMMITS = 3000;

export interface FileRules {
  /** Where the repo may keep trialbox's own files, from its root. */
  ownFolders: readonly string[];
  isNamedToLeaveOut(file: string): boolean;
  isTest(file: string): boolean;
  decide(secrets: readonly LikelySecret[]): Promise<SecretsChoice>;
}

export class RepoFiles {
  private readonly scan: LikelySecretScan;

  constructor(
    private readonly history: History,
    private readonly ledger: SearchLedger,
    private readonly rules: FileRules,
  ) {
    this.scan = new LikelySecretScan(history.store);
  }

  private leavesOut(files: readonly StoredEntry[]): (file: string) => boolean {
    const isOwn = ownFilesAmong(
      files.map(({ path }) => path),
      this.rules.ownFolders,
    );
    return (file) => isOwn(file) || this.rules.isNamedToLeaveOut(file) || this.ledger.leftOut.includes(file);
  }

  private async undecided(files: readonly StoredEntry[]): Promise<LikelySecret[]> {
    return (await this.scan.of(files)).filter(({ kind, file }) => !this.ledger.kept.includes(`${kind} ${file}`));
  }

  /** Asks about likely secrets, once for the repo. */
  async at(commit: string): Promise<StoredEntry[]> {
    const all = await this.history.store.list(commit);
    const isLeftOut = this.leavesOut(all);
    const files = all.filter(({ path, mode }) => mode !== SUBMODULE_MODE && !isLeftOut(path));
    const clash = nameClashAmong(files);
    if (clash !== null) throw new InputError(`In ${this.history.name}, ${clash}.`, 'Use --leave-out.');
    const secrets = await this.undecided(files);
    if (secrets.length === 0) return files;
    const choice = await this.rules.decide(secrets);
    if (choice === 'block') {
      throw new InputError(
        `${this.history.name} holds likely secrets, which agents and their models could read:\n${describeSecrets(secrets)}`,
        'Decide with --leave-out GLOBS or --allow-secrets, or run this on a terminal.',
      );
    }
    if (choice === 'keep') this.ledger.kept.push(...new Set(secrets.map(({ kind, file }) => `${kind} ${file}`)));
    else this.ledger.leftOut.push(...new Set(secrets.map(({ file }) => file)));
    return this.at(commit);
  }

  /** The commits that change both code and tests, newest first. */
  async commits(head: string): Promise<Commit[]> {
    const format = ['--format=%x01%H %P%n%B%x02', '--name-only', '-z', '--no-renames', '--encoding=UTF-8'];
    const choice = ['--no-merges', '--min-parents=1', `-${MOST_COMMITS}`, head];
    const log = String(await this.history.clone.run(['log', ...format, ...choice, '--']));
    return log.split('\x01').flatMap((record) => {
      const [text = '', names = ''] = record.split('\x02');
      const files = names
        .split('\0')
        .map((name) => name.replace(/^\n/, ''))
        .filter((name) => name !== '' && !isProse(name));
      const sources = files.filter((file) => !this.rules.isTest(file) && grammarOf(file));
      const hasTests = files.some((file) => this.rules.isTest(file) || mayHoldInlineTests(file));
      return sources.length > 0 && hasTests ? parseCommit(text, true) : [];
    });
  }

  /** The commits that came after `earlier`. None, if the repo no longer has that one. */
  async since(earlier: string | undefined, head: string): Promise<Set<string>> {
    if (earlier === undefined) return new Set();
    const list = await this.history.clone.run(['rev-list', `${earlier}..${head}`]).catch((error: unknown) => {
      if (error instanceof GitError) return '';
      throw error;
    });
    return new Set(String(list).match(/\w+/g));
  }

  /** Puts the manifests and lock files of `later` into the folders that both trees have. No code is among them. */
  private withManifests(trees: readonly StoredEntry[][], later: readonly StoredEntry[]): StoredEntry[][] {
    const folders = trees.map((files) => new Set(files.map(({ path }) => posix.dirname(path))));
    const manifests = later
      .filter(({ path }) => isDependencyFile(path) && !grammarOf(path) && !this.rules.isTest(path))
      .filter(({ path }) => folders.every((own) => own.has(posix.dirname(path))));
    return trees.map((files) => [...new Map([...files, ...manifests].map((file) => [file.path, file])).values()]);
  }

  /** A secret that only the past holds is not asked about: the commit is dropped. */
  async split({ sha, parents: [parent = ''] }: Commit, manifestsOf: readonly StoredEntry[] = []): Promise<Split> {
    const { store } = this.history;
    const [before = [], after = []] = this.withManifests(
      [await store.list(parent), await store.list(sha)],
      manifestsOf,
    );
    const options = {
      isTest: (file: string) => this.rules.isTest(file),
      isLeftOut: this.leavesOut([...before, ...after]),
      newDependencies: false,
    };
    const split = await splitCommit(store, { before, after }, options);
    const added = [...split.hiddenFiles, ...split.changes.flatMap((change) => change.after ?? [])];
    const secrets = [...(await this.undecided(split.startFiles)), ...(await this.undecided(added))];
    if (secrets.length > 0) throw new Dropped('it holds likely secrets', describeSecrets(secrets));
    return split;
  }
}
