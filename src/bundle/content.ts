// Reads the files of a bundle that hold text from a task or an agent.
import { createReadStream, existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import type { Decrypter } from 'age-encryption';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { collectLimited } from '../common/limited-read.js';
import { parseDocument, readBundleBytes } from './documents.js';
import { decrypterFor } from './encryption.js';
import { ENCRYPTED, TRIAL_FILES } from './layout.js';
import { checkedText, limitOf } from './limits.js';
import { type StoredTrial, gradeDirOf } from './reader.js';
import { type TrialDetails, detailsSchema } from './trial-schema.js';

/** An absent file was pruned, left out of an export, or never written. */
export type ContentState = 'readable' | 'encrypted' | 'absent';

/** Unlike a damaged file, this is never passed over. */
export class WrongIdentityError extends InputError {}

/** Every method takes a file by its plain name, whether or not it is stored encrypted. */
export class ContentReader {
  constructor(private readonly identity: { file: string; decrypter: Decrypter } | null = null) {}

  /** With no identity file, encrypted content stays unread. */
  static async open(identityFile?: string): Promise<ContentReader> {
    if (identityFile === undefined) return new ContentReader();
    return new ContentReader({ file: identityFile, decrypter: await decrypterFor(identityFile) });
  }

  stateOf(file: string): ContentState {
    if (existsSync(file + ENCRYPTED)) return this.identity ? 'readable' : 'encrypted';
    return existsSync(file) ? 'readable' : 'absent';
  }

  /** Null unless the file is readable. Throws an InputError if the identity does not open it. */
  async bytes(file: string): Promise<Buffer | null> {
    if (!existsSync(file + ENCRYPTED)) return readBundleBytes(file);
    return this.identity && collectLimited(file, this.stream(file), limitOf(file));
  }

  async text(file: string): Promise<string | null> {
    const bytes = await this.bytes(file);
    return bytes && checkedText(file, bytes);
  }

  /** A readable file, in flat memory. Of an encrypted log that is still growing, it gives the blocks that are whole. */
  async *stream(file: string): AsyncGenerator<Uint8Array> {
    const stored = file + ENCRYPTED;
    if (statSync(stored, { throwIfNoEntry: false })?.isFile() === false)
      throw new InputError(`${stored} is not a file.`, 'Restore it from a copy.');
    if (this.identity === null || !existsSync(stored))
      return void (yield* createReadStream(file) as AsyncIterable<Buffer>);
    const mayBeCutShort = /\.(log|jsonl)$/.test(file) && isUnsealedTrial(path.dirname(file));
    const source = createReadStream(stored);
    try {
      const plain = await this.identity.decrypter.decrypt(Readable.toWeb(source) as ReadableStream<Uint8Array>);
      yield* plain as unknown as AsyncIterable<Uint8Array>;
    } catch (error) {
      if (messageOf(error).startsWith('no identity matched')) {
        const cure = 'Give the identity of a key in encryption.recipients of the run.json.';
        throw new WrongIdentityError(`${this.identity.file} does not open ${stored}.`, cure);
      }
      if (codeOf(error)?.startsWith('EA')) throw new InputError(`${stored} cannot be read: ${messageOf(error)}`);
      if (!mayBeCutShort) throw new InputError(`${stored} is damaged, or was cut short.`, 'Restore it from a copy.');
    } finally {
      source.destroy();
    }
  }

  /** Reads details.json of the grade that `trial` stands for. */
  async details(trial: StoredTrial): Promise<TrialDetails | null> {
    const file = path.join(gradeDirOf(trial), TRIAL_FILES.details);
    return parseDocument(file, await this.text(file), detailsSchema);
  }
}

const isUnsealedTrial = (dir: string): boolean =>
  existsSync(path.join(dir, TRIAL_FILES.gpu)) && !existsSync(path.join(dir, TRIAL_FILES.trial));
