// Copies of a stored run, and what someone who tampers with one would do.
import { createHash, generateKeyPairSync } from 'node:crypto';
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { summarize } from '../../src/stats/summary.js';
import { verifyBundle } from '../../src/bundle/integrity/verify.js';
import { ROOT, readJson, readText, readUnpacked, tempDir, writeFiles } from './files.js';

export const FORMAT_1 = path.join(ROOT, 'tests/fixtures/bundles/format-1');
/** Its two trials. */
export const ACCEPTED = 'trials/answer__builtin__scripted__1';
export const REJECTED = 'trials/answer__noop__1';

/** In a folder of runs of its own. */
export function copyRun(from = FORMAT_1) {
  const dir = path.join(tempDir(), 'runs', readJson(from, 'run.json').id);
  cpSync(from, dir, { recursive: true, verbatimSymlinks: true });
  return dir;
}

export const filesIn = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => path.relative(dir, path.join(entry.parentPath, entry.name)))
    .sort();

/** Those of the files whose name or bytes have the text. */
export const filesWith = (dir, text) =>
  filesIn(dir).filter((file) => file.includes(text) || readUnpacked(path.join(dir, file)).includes(text));

export function editJson(dir, file, change) {
  const value = readJson(dir, file);
  change(value);
  writeFileSync(path.join(dir, file), JSON.stringify(value));
}

/** Makes the lists of these folders fit their files again, in the order given. */
export function forgeSums(runDir, ...folders) {
  for (const dir of folders.map((folder) => path.join(runDir, folder))) {
    const names = [...readText(dir, 'SHA256SUMS').matchAll(/^.{66}(.+)$/gm)].map(([, name]) => name);
    const sumOf = (name) =>
      createHash('sha256')
        .update(readFileSync(path.join(dir, name)))
        .digest('hex');
    const lines = names.filter((name) => existsSync(path.join(dir, name))).map((name) => `${sumOf(name)}  ${name}\n`);
    writeFileSync(path.join(dir, 'SHA256SUMS'), lines.join(''));
  }
}

/** `found` has each problem as "kind file". */
export async function check(runDir, options = {}) {
  const verification = await verifyBundle(runDir, { summarize, ...options });
  return { ...verification, found: verification.problems.map(({ kind, file }) => `${kind} ${file}`) };
}

export function pemKeys() {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const dir = writeFiles(tempDir(), {
    'my key.pem': privateKey.export({ type: 'pkcs8', format: 'pem' }),
    'my key.pub': publicKey.export({ type: 'spki', format: 'pem' }),
  });
  return { privateKey, publicKey, key: path.join(dir, 'my key.pem'), pub: path.join(dir, 'my key.pub') };
}
