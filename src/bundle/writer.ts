// Every file of a bundle is written here: readable by its owner only, summed as it is written, and on disk before
// anything says that it is.
import { type Hash, createHash, randomUUID } from 'node:crypto';
import {
  closeSync,
  fsync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import type { SecretMask } from '../common/secrets.js';
import { sha256 } from '../common/text.js';
import { EncryptingPipe } from './encryption.js';
import { ENCRYPTED, SUMS, kindOf, trialDir } from './layout.js';

const flush = promisify(fsync);

export function makePrivateDir(dir: string): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
}

export const toJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export const toLines = (values: readonly object[]): string =>
  values.map((value) => `${JSON.stringify(value)}\n`).join('');

/** The file appears whole or not at all, even after a power cut. */
export async function writeAtomically(file: string, data: string | Buffer): Promise<void> {
  const draft = path.join(path.dirname(file), `.draft-${randomUUID()}`);
  const fd = openSync(draft, 'wx', 0o600);
  try {
    writeFileSync(fd, data);
    await flush(fd);
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
}

/** In the format of `sha256sum`, which escapes a name with a backslash or a newline. */
export function formatSums(sums: ReadonlyMap<string, string>): string {
  const line = ([file, sum]: [string, string]): string =>
    /[\\\n]/.test(file) ? `\\${sum}  ${file.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}\n` : `${sum}  ${file}\n`;
  return [...sums]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(line)
    .join('');
}

export function parseSums(text: string): Map<string, string> {
  const unescape = (file: string): string =>
    file.replace(/\\([\\n])/g, (_, escaped) => (escaped === 'n' ? '\n' : '\\'));
  const lines = text.split('\n').flatMap((line) => [/^(\\?)([0-9a-f]{64}) {2}(.+)$/s.exec(line) ?? []]);
  return new Map(
    lines.flatMap(([, isEscaped, sum, file]) => (sum && file ? [[isEscaped ? unescape(file) : file, sum]] : [])),
  );
}

/** A file that grows. Writes are synchronous, so a fast source is slowed down instead of buffered. */
export class Log {
  /** Before encryption. */
  bytes: number = 0;
  private readonly hash: Hash = createHash('sha256');
  private readonly pipe: EncryptingPipe | null;

  constructor(
    private readonly fd: number,
    recipients: readonly string[] = [],
  ) {
    this.pipe = recipients.length === 0 ? null : new EncryptingPipe(recipients, (chunk) => this.store(chunk));
  }

  write(data: string | Buffer): void {
    if (this.pipe) this.pipe.write(data);
    else this.store(data);
    this.bytes += Buffer.byteLength(data);
  }

  /** Returns the sum of what is on disk. */
  async close(): Promise<string> {
    try {
      await this.pipe?.end();
      await flush(this.fd);
      return this.hash.digest('hex');
    } finally {
      closeSync(this.fd);
    }
  }

  private store(data: string | Uint8Array): void {
    writeFileSync(this.fd, data);
    this.hash.update(data);
  }
}

/** A folder that ends in a SHA256SUMS and one last file, whose presence says that the rest is complete. */
export class FolderWriter {
  private readonly sums = new Map<string, string>();
  private readonly logs = new Map<string, Log>();

  constructor(
    readonly dir: string,
    readonly mask: SecretMask,
    /** With any, content is encrypted to these keys. Callers still name each file by its plain name. */
    readonly recipients: readonly string[] = [],
  ) {
    makePrivateDir(dir);
  }

  /** The caller masks what it writes. */
  open(name: string, mode: number = 0o600): Log {
    const stored = this.storedName(name);
    const file = path.join(this.dir, stored);
    makePrivateDir(path.dirname(file));
    const log = new Log(openSync(file, 'wx', mode), stored === name ? [] : this.recipients);
    this.logs.set(stored, log);
    return log;
  }

  /** Stores bytes as they are, and returns the sum of what is on disk. */
  async copy(name: string, chunks: AsyncIterable<Buffer> | Iterable<Buffer>, mode?: number): Promise<string> {
    const log = this.open(name, mode);
    for await (const chunk of chunks) log.write(chunk);
    this.logs.delete(this.storedName(name));
    const sum = await log.close();
    this.include(this.storedName(name), sum);
    return sum;
  }

  text(name: string, text: string | Buffer): void {
    const masked = this.mask.stream();
    this.open(name).write(Buffer.concat([masked(Buffer.from(text)), masked(null)]));
  }

  json(name: string, value: unknown): void {
    this.open(name).write(`${this.mask.json(value, 2)}\n`);
  }

  /** Covers a file that is already there. */
  include(name: string, sum: string): void {
    this.sums.set(name, sum);
  }

  async close(): Promise<void> {
    const logs = [...this.logs];
    this.logs.clear();
    await Promise.all(logs.map(async ([name, log]) => this.sums.set(name, await log.close())));
  }

  /** Takes back the files that are still open, and the folder if that leaves it empty. */
  async discard(): Promise<void> {
    const names = [...this.logs.keys()];
    await this.close();
    for (const name of names) rmSync(path.join(this.dir, name));
    if (readdirSync(this.dir).length === 0) rmdirSync(this.dir);
  }

  async seal(lastName: string, lastValue: unknown): Promise<void> {
    await this.close();
    const last = toJson(lastValue);
    this.sums.set(lastName, sha256(last));
    await writeAtomically(path.join(this.dir, SUMS), formatSums(this.sums));
    await writeAtomically(path.join(this.dir, lastName), last);
  }

  storedName(name: string): string {
    // The folder is that of a run or of a trial.
    const isMetadata = [name, path.join(trialDir('', 'any'), name)].some((file) => kindOf(file) === 'metadata');
    return this.recipients.length === 0 || isMetadata ? name : name + ENCRYPTED;
  }
}
