import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { afterAll } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const made = [];
afterAll(() => {
  for (const dir of made.splice(0)) rmSync(dir, { recursive: true, force: true });
});

/** A folder that anyone may enter, so that only a sandbox's walls keep it private. It goes when the test file ends. */
export function tempDir() {
  const dir = mkdtempSync(path.join(tmpdir(), 'trialbox-test-'));
  chmodSync(dir, 0o755);
  made.push(dir);
  return dir;
}

/** A null content removes the file. */
export function writeFiles(dir, files) {
  mkdirSync(dir, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(dir, name);
    mkdirSync(path.dirname(file), { recursive: true });
    if (content === null) rmSync(file, { force: true });
    else writeFileSync(file, content);
  }
  return dir;
}

export const readText = (...parts) => readFileSync(path.join(...parts), 'utf8');
export const readJson = (...parts) => JSON.parse(readText(...parts));
export const readJsonLines = (...parts) =>
  readText(...parts)
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** A file's bytes as text, unpacked if it is a .gz, so that a search sees into a bundle's archives. */
export const readUnpacked = (file) =>
  (file.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file)).toString('latin1');
