import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { clip } from '../../common/text.js';
import { MiB, formatSize } from '../../common/units.js';
import { GUEST } from '../../guest/protocol.js';
import { entriesOf } from '../../repo/incoming-files.js';
import type { SecretScan } from './secret-scan.js';

/** Sandboxes mount these, and an engine would follow a link there to any folder of the host. */
const MOUNTED = [GUEST.workspace, GUEST.deps];
const MOST_ENTRIES = 1_000_000;
const LARGEST_SCANNED_GZIP = 16 * MiB;

/** A kept tree's name for a path of the repo. */
export const inWorkspace = (file: string): string => path.join(GUEST.workspace.slice(1), file);

/** What a setup left cannot be kept. */
export class KeepError extends Error {
  constructor(
    message: string,
    readonly cure: string,
  ) {
    super(message);
  }
}

const odd = (file: string, problem: string): KeepError =>
  new KeepError(`${JSON.stringify(clip(file, 200))} ${problem}`, 'Remove it in the last of setup.commands.');

/**
 * The host's copy of what a setup left, by its paths in the sandbox. The archive is untrusted, so nothing is written
 * except as a new entry of a folder that was made here, and no link is ever followed.
 */
export class KeptTree {
  /** Each path, with its size. Folders and links have none. */
  readonly entries = new Map<string, number | 'folder' | 'link'>();
  private readonly hash = createHash('sha256');
  private bytes = 0;

  constructor(
    private readonly root: string,
    private readonly scan: SecretScan,
    private readonly limitBytes: number,
  ) {}

  digest(): string {
    return this.hash.digest('hex');
  }

  /** Makes a folder and those above it. False if a file or a link is in the way. */
  makeFolder(dir: string): boolean {
    if (dir === '.') return true;
    if (this.entries.has(dir)) return this.entries.get(dir) === 'folder';
    if (!this.makeFolder(path.dirname(dir))) return false;
    fs.mkdirSync(path.join(this.root, dir));
    fs.chmodSync(path.join(this.root, dir), 0o755);
    this.entries.set(dir, 'folder');
    return true;
  }

  async unpack(archive: AsyncIterable<unknown>): Promise<void> {
    for await (const { header, content } of entriesOf(archive)) {
      const { name, type, mode = 0, size = 0, linkname, mtime = new Date(0) } = header;
      const file = name.replace(/\/$/, '');
      this.admit(file, size, linkname ?? '');
      if (type !== 'directory' && MOUNTED.some((dir) => `${dir}/`.startsWith(`/${file}/`)))
        throw odd(file, 'is in the way of a folder');
      this.hash.update(JSON.stringify([file, type, mode & 0o100, size, linkname]));
      if (type === 'file') await this.write(file, content, mode, mtime);
      if (type === 'directory') this.makeFolder(file);
      if (type === 'symlink') {
        fs.symlinkSync(linkname ?? '', path.join(this.root, file));
        this.entries.set(file, 'link');
      }
    }
  }

  private admit(file: string, size: number, linkname: string): void {
    this.assertClean(this.scan.file()(Buffer.from(`${file}\0${linkname}`)), 'the name or the target of a file');
    if (file.split('/').some((part) => /^\.{0,2}$|\0/.test(part))) throw odd(file, 'is no valid path');
    if (this.entries.has(file) || !this.makeFolder(path.dirname(file))) throw odd(file, 'is in the way of another');
    this.bytes += size;
    if (this.bytes > this.limitBytes || this.entries.size > MOST_ENTRIES) {
      const limit = `${formatSize(this.limitBytes)} or ${MOST_ENTRIES.toLocaleString('en-US')} files`;
      throw new KeepError(`it is over ${limit}`, 'Install less, or raise sandbox.disk.');
    }
  }

  private assertClean(found: string | null, where: string): void {
    if (found === null) return;
    throw new KeepError(
      `${found} is in ${where}`,
      'Keep it in the home folder, which is dropped, or remove that file in the last of setup.commands.',
    );
  }

  private async write(file: string, content: AsyncIterable<Buffer>, mode: number, mtime: Date): Promise<void> {
    const look = this.scan.file();
    const gzip: Buffer[] = [];
    const fd = fs.openSync(path.join(this.root, file), 'wx');
    let size = 0;
    try {
      for await (const chunk of content) {
        this.assertClean(look(chunk), `/${file}`);
        if (/\.t?gz$/.test(file) && size < LARGEST_SCANNED_GZIP) gzip.push(chunk);
        fs.writeFileSync(fd, chunk);
        this.hash.update(chunk);
        size += chunk.length;
      }
      if (gzip.length > 0) this.assertClean(this.scan.gzipped(Buffer.concat(gzip)), `/${file}`);
      fs.fchmodSync(fd, mode & 0o100 ? 0o755 : 0o644);
      fs.futimesSync(fd, mtime, mtime);
    } finally {
      fs.closeSync(fd);
    }
    this.entries.set(file, size);
  }
}
