import { mkdirSync, writeFileSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import path from 'node:path';
import { type GitInput, isAnswerNo, streamGit } from './git-process.js';

/** Files go in and out byte for byte, whatever a repo's .gitattributes asks for. */
export const NEUTRAL_ATTRIBUTES =
  '* -text -filter -ident -export-ignore -export-subst !eol !working-tree-encoding !diff\n';

export const LINK_MODE = '120000';

export interface Entry {
  path: string;
  /** `100644`, `100755`, or `120000` for a link. */
  mode: string;
  /** An object in the store, a mark of the same import, or the content itself. */
  blob: string | Buffer;
}
export type StoredEntry = Entry & { blob: string };

export interface TreeEdit {
  remove?: readonly string[];
  put?: readonly Entry[];
}

/** With a fixed author and time, the same files always give the same commit. */
const COMMIT_HEADER = 'committer Developer <developer@localhost> 1704067200 +0000\ndata 15\nInitial commit\n';
const COMMIT_MARK = ':1';

const quoted = (file: string): string => `"${file.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/**
 * A git folder of the harness's own, with no work tree. Files pass through it as objects, so the host never creates,
 * follows or opens anything that an agent has named.
 */
export class GitStore {
  private commits = 0;
  /** The files that hold the index of a commit, which saves making it again. */
  private readonly indexes = new Map<string, string>();

  constructor(
    readonly dir: string,
    private readonly alternates: readonly string[] = [],
    /** Awaited before each use, for a store that is made only when it is needed. */
    private readonly filled?: () => Promise<void>,
  ) {}

  /** A new store that can read the objects of `others`, and adds nothing to them. */
  static create(dir: string, ...others: GitStore[]): GitStore {
    const store = new GitStore(
      dir,
      others.flatMap((other) => [path.join(other.dir, 'objects'), ...other.alternates]),
      async () => void (await Promise.all(others.flatMap((other) => other.filled?.() ?? []))),
    );
    for (const name of ['objects/info', 'refs', 'info']) mkdirSync(path.join(dir, name), { recursive: true });
    writeFileSync(path.join(dir, 'HEAD'), 'ref: refs/heads/main\n');
    writeFileSync(path.join(dir, 'config'), '[core]\nbare = true\n');
    writeFileSync(path.join(dir, 'info/attributes'), NEUTRAL_ATTRIBUTES);
    writeFileSync(path.join(dir, 'objects/info/alternates'), store.alternates.join('\n'));
    for (const [commit, file] of others.flatMap(({ indexes }) => [...indexes])) store.indexes.set(commit, file);
    return store;
  }

  branchOff(dir: string): GitStore {
    return GitStore.create(dir, this);
  }

  /** Makes the index hold `commit`, for good: patches are then applied only in stores that branch off. */
  async keepIndexOf(commit: string): Promise<void> {
    await this.run(['read-tree', commit]);
    this.indexes.set(commit, path.join(this.dir, 'index'));
  }

  /** Git's output as it comes. Leaving the loop early ends git. */
  async *stream(args: readonly string[], input?: GitInput): AsyncGenerator<Buffer> {
    await this.filled?.();
    yield* streamGit(this.dir, args, input);
  }

  async run(args: readonly string[], input?: GitInput): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.stream(args, input)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  /** Commits an edit of `parent`. `blobs` may first send content in fast-import's syntax, with marks from 2 up. */
  async commit(
    parent: string | null,
    edit: () => TreeEdit,
    blobs: AsyncIterable<Buffer | string> | [] = [],
  ): Promise<string> {
    const ref = this.commits++ === 0 ? 'refs/heads/main' : `refs/edits/${this.commits}`;
    async function* script(): AsyncGenerator<Buffer | string> {
      yield* blobs;
      const { remove = [], put = [] } = edit();
      yield `commit ${ref}\nmark ${COMMIT_MARK}\n${COMMIT_HEADER}${parent === null ? '' : `from ${parent}\n`}`;
      for (const file of remove) yield `D ${quoted(file)}\n`;
      for (const { path: file, mode, blob } of put) {
        if (typeof blob === 'string') yield `M ${mode} ${blob} ${quoted(file)}\n`;
        else yield* [`M ${mode} inline ${quoted(file)}\ndata ${blob.length}\n`, blob, '\n'];
      }
      yield `\nget-mark ${COMMIT_MARK}\ndone\n`;
    }
    // Git would try each file as a delta of the one before, which doubles the time to write and to read them.
    return (await this.run(['fast-import', '--quiet', '--done', '--force', '--depth=0'], script())).toString().trim();
  }

  /** The commit that `patch` makes of `parent`: `expected`, if that has the same files. Throws a GitError if it does not apply. */
  async apply(parent: string, patch: Buffer, expected?: string): Promise<string> {
    if (patch.length === 0) return parent;
    const index = this.indexes.get(parent);
    await (index ? copyFile(index, path.join(this.dir, 'index')) : this.run(['read-tree', parent]));
    await this.run(['apply', '--cached', '--whitespace=nowarn'], patch);
    if (expected !== undefined && (await this.indexHolds(expected))) return expected;
    const tree = (await this.run(['write-tree'])).toString().trim();
    return this.commit(null, () => ({ put: [{ path: '', mode: '040000', blob: tree }] }));
  }

  async list(commit: string): Promise<StoredEntry[]> {
    const listing = (await this.run(['ls-tree', '-r', '-z', commit])).toString();
    return [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)].map(([, mode = '', blob = '', file = '']) => ({
      path: file,
      mode,
      blob,
    }));
  }

  read(blob: string): Promise<Buffer> {
    return this.run(['cat-file', 'blob', blob]);
  }

  archive(commit: string): AsyncGenerator<Buffer> {
    return this.stream(['archive', '--format=tar', `${commit}^{tree}`]);
  }

  private async indexHolds(commit: string): Promise<boolean> {
    try {
      await this.run(['diff-index', '--cached', '--quiet', commit, '--']);
      return true;
    } catch (error) {
      if (isAnswerNo(error)) return false;
      throw error;
    }
  }
}
