import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { execa } from 'execa';
import { HostError } from '../common/errors.js';

/** Files go in and out byte for byte, whatever a repo's .gitattributes asks for. */
export const NEUTRAL_ATTRIBUTES =
  '* -text -filter -ident -export-ignore -export-subst !eol !working-tree-encoding !diff\n';

/** Git with none of the user's or the system's settings. */
export function isolatedGitEnv(): Record<string, string> {
  const off = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' };
  return { ...off, PATH: process.env.PATH ?? '', LC_ALL: 'C' };
}

export interface Entry {
  path: string;
  /** `100644`, `100755`, or `120000` for a link. */
  mode: string;
  /** An object in the store, a mark of the same import, or the content itself. */
  blob: string | Buffer;
}
export type StoredEntry = Entry & { blob: string };

export interface Edit {
  remove?: readonly string[];
  put?: readonly Entry[];
}

export class GitError extends Error {
  constructor(
    message: string,
    readonly exitCode: number | undefined,
  ) {
    super(message);
  }
}

const SETTINGS = ['core.fsync=none', 'fastimport.unpackLimit=0', 'core.compression=1'].flatMap((pair) => ['-c', pair]);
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

  constructor(
    readonly dir: string,
    private readonly alternates: readonly string[] = [],
  ) {}

  /** A new store that can read this one's objects, and adds nothing to them. */
  async branchOff(dir: string): Promise<GitStore> {
    const alternates = [path.join(this.dir, 'objects'), ...this.alternates];
    await Promise.all(['objects/info', 'refs', 'info'].map((name) => mkdir(path.join(dir, name), { recursive: true })));
    await Promise.all([
      writeFile(path.join(dir, 'HEAD'), 'ref: refs/heads/main\n'),
      writeFile(path.join(dir, 'config'), '[core]\nbare = true\n'),
      writeFile(path.join(dir, 'info/attributes'), NEUTRAL_ATTRIBUTES),
      writeFile(path.join(dir, 'objects/info/alternates'), alternates.join('\n')),
    ]);
    return new GitStore(dir, alternates);
  }

  /** Git's output as it comes. Leaving the loop early ends git. */
  async *stream(args: readonly string[], input?: Buffer | Readable): AsyncGenerator<Buffer> {
    const git = execa('git', [...SETTINGS, ...args], {
      env: { ...isolatedGitEnv(), GIT_DIR: this.dir },
      extendEnv: false,
      cwd: this.dir,
      // Ctrl-C must not cut short the capture of an interrupted trial.
      detached: true,
      buffer: { stdout: false },
      reject: false,
      ...(input === undefined ? { stdin: 'ignore' } : { input }),
    });
    try {
      yield* (git.stdout ?? []) as AsyncIterable<Buffer>;
      const { failed, exitCode, stderr, code, cause, shortMessage } = await git;
      if (code === 'ENOENT') throw new HostError('git is not on PATH.', 'Install git.');
      if (failed && input instanceof Readable && cause === input.errored) throw cause;
      if (failed) throw new GitError(`git ${args[0]}: ${String(stderr || shortMessage).slice(0, 500)}`, exitCode);
    } finally {
      git.kill('SIGKILL');
    }
  }

  async run(args: readonly string[], input?: Buffer | Readable): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.stream(args, input)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  /** Commits an edit of `parent`. `blobs` may first send content in fast-import's syntax, with marks from 2 up. */
  async commit(
    parent: string | null,
    edit: () => Edit,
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
    const input = Readable.from(script(), { objectMode: false });
    return (await this.run(['fast-import', '--quiet', '--done'], input)).toString().trim();
  }

  /** The commit that `patch` makes of `parent`. Throws a GitError if it does not apply. */
  async apply(parent: string, patch: Buffer): Promise<string> {
    if (patch.length === 0) return parent;
    await this.run(['read-tree', parent]);
    await this.run(['apply', '--cached', '--whitespace=nowarn'], patch);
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
}
