import path from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { tempDir, writeFiles } from './files.js';

/** A new age key: its identity file, as age-keygen writes one, and its recipient. */
export async function makeKey() {
  const identity = await generateIdentity();
  const recipient = await identityToRecipient(identity);
  const dir = writeFiles(tempDir(), { 'key.txt': `# public key: ${recipient}\n${identity}\n` });
  return { file: path.join(dir, 'key.txt'), identity, recipient };
}
