import { appendFile } from 'node:fs/promises';
import path from 'node:path';
import { InputError, messageOf } from '../../common/errors.js';
import { LIMITS, readLimited } from '../../common/limited-read.js';

/** Appends a section to a task's prompt.md, in that file's own encoding and line endings, and returns its path. */
export async function addToPrompt(taskDir: string, section: string): Promise<string> {
  const file = path.join(taskDir, 'prompt.md');
  try {
    const bytes = readLimited(file, LIMITS.userText);
    const isLittle = bytes[0] === 0xff && bytes[1] === 0xfe;
    const isBig = bytes[0] === 0xfe && bytes[1] === 0xff;
    const encoding = isLittle || isBig ? 'utf16le' : 'utf8';
    const text = (isBig ? bytes.swap16() : bytes).toString(encoding);
    const addition = `${text.endsWith('\n') ? '' : '\n'}\n${section}`;
    const added = Buffer.from(text.includes('\r\n') ? addition.replaceAll('\n', '\r\n') : addition, encoding);
    await appendFile(file, isBig ? added.swap16() : added);
    return file;
  } catch (error) {
    throw new InputError(`${file} cannot be added to: ${messageOf(error)}`, 'Make it writable.');
  }
}
