// The viewer's only way to content. What a filter does not let through never leaves the server.
import { lstatSync, realpathSync } from 'node:fs';
import path from 'node:path';
import type { ContentReader } from '../bundle/content.js';
import { promptFileOf, readPrompt } from '../bundle/inputs.js';
import { ENCRYPTED, TRIAL_FILES } from '../bundle/layout.js';
import { type Bundle, type StoredTrial, gradeDirOf } from '../bundle/reader.js';
import { maskOf } from '../bundle/run-schema.js';
import { type Level, levelOf } from '../bundle/sharing/documents.js';
import type { TrialDetails } from '../bundle/trial-schema.js';
import { messageOf } from '../common/errors.js';
import type { SecretMask } from '../common/secrets.js';
import { clip } from '../common/text.js';
import { formatSize } from '../common/units.js';
import { isWithin } from '../task/links.js';
import { ifReadable } from '../report/details.js';
import { visible } from '../common/visible.js';
import type { Content, ClippedText, Gap } from './documents.js';

/** How much of one trial is shown. */
export interface ContentLimits {
  /** A larger file is not read at all. */
  fileBytes: number;
  logChars: number;
  patchChars: number;
  timelineChars: number;
  partChars: number;
}

/** A message about a file, without the place where this machine keeps the run. */
export const withoutFolder = (message: string, runDir: string): string => message.replaceAll(runDir + path.sep, '');

const mapStrings = <T>(value: T, change: (text: string) => string): T =>
  JSON.parse(JSON.stringify(value), (_key, part: unknown) => (typeof part === 'string' ? change(part) : part)) as T;

/** For metadata, which needs no mask, and may still quote a reviewer, a server or a judge. */
export const allVisible = <T>(value: T): T => mapStrings(value, visible);

export class ContentFilter {
  readonly level: Level;
  private readonly mask: SecretMask;

  /** Given a gap in place of a reader, it answers every request with that. */
  constructor(
    private readonly bundle: Pick<Bundle, 'runDir' | 'run'>,
    private readonly reader: ContentReader | Gap,
    readonly limits: ContentLimits,
  ) {
    this.mask = maskOf(bundle.run);
    this.level = ifReadable(() => levelOf(bundle.runDir)) ?? 'full';
  }

  /** Why a file is not there. */
  get absence(): Gap {
    return this.level === 'full' ? { gap: 'absent' } : { gap: 'withheld', detail: `This is a ${this.level} export.` };
  }

  /** Why nothing at all is let through, if so. */
  get closed(): Gap | null {
    return 'gap' in this.reader ? this.reader : null;
  }

  /** Not masked yet: pass what is shown through `excerpt`, `line` or `masked`. */
  text(file: string, mostBytes?: number): Promise<Content<string>> {
    return this.read(file, (reader) => reader.text(file), mostBytes);
  }

  async details(trial: StoredTrial): Promise<Content<TrialDetails>> {
    const file = path.join(gradeDirOf(trial), TRIAL_FILES.details);
    const details = await this.read(file, (reader) => reader.details(trial));
    return details.gap ? details : { value: this.everyString(details.value) };
  }

  async prompt(taskId: string): Promise<string | null> {
    const file = promptFileOf(this.bundle, taskId);
    const prompt = file === null ? null : await this.read(file, (reader) => readPrompt(file, taskId, reader));
    return !prompt || prompt.gap ? null : this.excerpt(prompt.value, this.limits.partChars).text;
  }

  masked(text: string): string {
    return this.mask.text(text);
  }

  /** Masked first, so that the cut cannot leave half of a secret. */
  excerpt(text: string, most: number): ClippedText {
    const masked = this.masked(text);
    return { text: visible(clip(masked, most)), cut: masked.length > most ? masked.length - most + 1 : 0 };
  }

  line(text: string): string {
    return this.excerpt(text, 200).text;
  }

  everyString<T>(value: T): T {
    return mapStrings(value, (text) => this.excerpt(text, this.limits.partChars).text);
  }

  private async read<T>(
    file: string,
    load: (reader: ContentReader) => Promise<T | null>,
    mostBytes: number = this.limits.fileBytes,
  ): Promise<Content<T>> {
    const { reader } = this;
    if ('gap' in reader) return reader;
    try {
      const state = reader.stateOf(file);
      if (state !== 'readable') return state === 'absent' ? this.absence : { gap: state };
      const stored = lstatSync(file + ENCRYPTED, { throwIfNoEntry: false }) ?? lstatSync(file);
      // A link in a bundle from elsewhere could lead to any file of this user.
      const isInside = isWithin(realpathSync.native(path.dirname(file)), realpathSync.native(this.bundle.runDir));
      if (!stored.isFile() || !isInside)
        return { gap: 'unreadable', detail: `${path.basename(file)} is not a plain file.` };
      if (stored.size > mostBytes) return { gap: 'too-large', detail: formatSize(stored.size) };
      const value = await load(reader);
      return value === null ? { gap: 'absent' } : { value };
    } catch (error) {
      return { gap: 'unreadable', detail: withoutFolder(messageOf(error), this.bundle.runDir) };
    }
  }
}
