import { readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** A file or folder that ships with trialbox. */
export function shipped(...parts: string[]): string {
  return path.join(root, ...parts);
}

export const VERSION: string = (JSON.parse(readFileSync(shipped('package.json'), 'utf8')) as { version: string })
  .version;

/** The command that runs this very trialbox, by absolute paths: a job cannot count on PATH. */
export const OWN_COMMAND: readonly string[] = [process.execPath, shipped('dist/cli/main.js')];
