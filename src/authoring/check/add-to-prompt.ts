import { appendFile } from 'node:fs/promises';
import path from 'node:path';
import { decoderFor } from '../../common/decoder.js';
import { InputError, messageOf } from '../../common/errors.js';
import { LIMITS, readLimited } from '../../common/limited-read.js';

/** Appends a section to a task's prompt.md, in that file's own encoding and line endings, and returns its path. */
export async function addToPrompt(taskDir: string, section: string): Promise<string> {
  const file = path.join(taskDir, 'prompt.md');
  try {
    const bytes = readLimited(file, LIMITS.userText);
    const decoder = decoderFor(bytes);
    const text = decoder.decode(bytes);
    const addition = `${text.endsWith('\n') ? '' : '\n'}\n${section}`;
    const encoding = decoder.encoding === 'utf-8' ? 'utf8' : 'utf16le';
    const added = Buffer.from(text.includes('\r\n') ? addition.replaceAll('\n', '\r\n') : addition, encoding);
    await appendFile(file, decoder.encoding === 'utf-16be' ? added.swap16() : added);
    return file;
  } catch (error) {
    throw new InputError(`${file} cannot be added to: ${messageOf(error)}`, 'Make it writable.');
  }
}
