import { closeSync, constants, fstatSync, fsyncSync, openSync, readSync, writeFileSync } from 'node:fs';

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_RDWR } = constants;

/** Adds one line of JSON, and has it on disk. A link, as a bundle from elsewhere may have, is not followed. */
export function appendLine(file: string, value: object): void {
  const fd = openSync(file, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);
  try {
    // A line that a crash cut short must not swallow this one.
    const last = Buffer.from('\n');
    readSync(fd, last, 0, 1, Math.max(0, fstatSync(fd).size - 1));
    const lead = last.toString() === '\n' ? '' : '\n';
    writeFileSync(fd, `${lead}${JSON.stringify(value)}\n`);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
