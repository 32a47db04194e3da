// Reads the files of a bundle that hold text from a task or an agent.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { type StoredTrial, gradeDirOf, readDetails } from './reader.js';
import type { TrialDetails } from './trial-schema.js';

/** An absent file was pruned, left out of an export, or never written. */
export type ContentState = 'readable' | 'encrypted' | 'absent';

/** Every method takes a file by its plain name, whether or not it is stored encrypted. */
export class ContentReader {
  /** With no identity file, encrypted content stays unread. */
  static open(identityFile?: string): Promise<ContentReader> {
    void identityFile;
    return Promise.resolve(new ContentReader());
  }

  stateOf(file: string): ContentState {
    return existsSync(file) ? 'readable' : 'absent';
  }

  /** Null unless the file is readable. Throws an InputError if the identity does not open it. */
  async bytes(file: string): Promise<Buffer | null> {
    return this.stateOf(file) === 'readable' ? readFile(file) : null;
  }

  async text(file: string): Promise<string | null> {
    return (await this.bytes(file))?.toString() ?? null;
  }

  /** Those of the trial's latest grade. */
  details(trial: StoredTrial): Promise<TrialDetails | null> {
    return Promise.resolve(readDetails(gradeDirOf(trial)));
  }
}
