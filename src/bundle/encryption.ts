// Content at rest, in the age format. The library loads only when it is needed.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Decrypter, Encrypter } from 'age-encryption';
import { InputError } from '../common/errors.js';
import { LIMITS, collectLimited } from '../common/limited-read.js';
import { readUserText } from '../common/user-files.js';

const IDENTITY_CURE = 'Give a file as "age-keygen -o FILE" writes it.';

/** Throws an InputError for a recipient that is mistyped. */
export async function encrypterFor(recipients: readonly string[]): Promise<Encrypter> {
  const encrypter = new (await import('age-encryption')).Encrypter();
  for (const [at, recipient] of recipients.entries()) {
    try {
      encrypter.addRecipient(recipient);
    } catch {
      throw new InputError(
        `encryption.recipients[${at}] is not a valid age public key.`,
        'Copy it again from "age-keygen -y FILE". Keys of plugins do not work.',
      );
    }
  }
  return encrypter;
}

/** No message quotes the file, since it holds secret keys. */
export async function decrypterFor(identityFile: string): Promise<Decrypter> {
  // A pipe keeps the key off the disk: --identity <(pass show key).
  const stats = await stat(identityFile).catch(() => null);
  const text = stats?.isFIFO()
    ? (await collectLimited(identityFile, createReadStream(identityFile), LIMITS.userText)).toString()
    : await readUserText(identityFile);
  if (text === null) throw new InputError(`${identityFile} is missing.`, 'Check the path after --identity.');
  const decrypter = new (await import('age-encryption')).Decrypter();
  const lines = text.split('\n').map((line, at) => ({ key: line.trim(), number: at + 1 }));
  const keys = lines.filter(({ key }) => key !== '' && !key.startsWith('#'));
  if (keys.length === 0) throw new InputError(`${identityFile} holds no age identity.`, IDENTITY_CURE);
  for (const { key, number } of keys) {
    try {
      decrypter.addIdentity(key);
    } catch {
      const what = key.startsWith('age1') ? 'is a public key, not an identity' : 'is not an age identity';
      throw new InputError(`${identityFile}, line ${number}, ${what}.`, IDENTITY_CURE);
    }
  }
  return decrypter;
}

/**
 * Takes plain bytes at once, and gives encrypted ones to `store` before the next event is handled, so that little is
 * ever held. A process that is killed loses what was held, up to 64 KiB, and leaves no plain byte behind.
 */
export class EncryptingPipe {
  private waiting: Buffer[] = [];
  private isEnded = false;
  private wake: () => void = () => undefined;
  private failure: Error | null = null;
  private readonly stored: Promise<void>;

  constructor(recipients: readonly string[], store: (encrypted: Uint8Array) => void) {
    this.stored = this.pump(recipients, store).catch((error: Error) => void (this.failure = error));
  }

  /** Throws if an earlier write could not be stored. */
  write(data: string | Buffer): void {
    if (this.failure) throw this.failure;
    this.waiting.push(Buffer.from(data));
    this.wake();
  }

  async end(): Promise<void> {
    this.isEnded = true;
    this.wake();
    await this.stored;
    if (this.failure) throw this.failure;
  }

  private async pump(recipients: readonly string[], store: (encrypted: Uint8Array) => void): Promise<void> {
    const plain = new ReadableStream<Uint8Array>({
      pull: async (controller) => {
        if (this.waiting.length === 0 && !this.isEnded) await new Promise<void>((resolve) => (this.wake = resolve));
        if (this.waiting.length > 0) controller.enqueue(Buffer.concat(this.waiting.splice(0)));
        else controller.close();
      },
    });
    const encrypted = await (await encrypterFor(recipients)).encrypt(plain);
    for await (const chunk of encrypted as unknown as AsyncIterable<Uint8Array>) store(chunk);
  }
}
