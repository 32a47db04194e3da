// The user's own Ed25519 keys, in OpenSSH's format or in PEM.
import { type KeyObject, createPrivateKey, createPublicKey } from 'node:crypto';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { HostError, InputError } from '../../common/errors.js';
import { readUserText } from '../../common/user-files.js';
import { KEY_TYPE, NAMESPACE, keyOfBlob, signMessage, signerOf } from './ssh-signature.js';

const MAKE_ONE = 'Make one with: ssh-keygen -t ed25519 -f FILE';

/** Returns a detached signature in OpenSSH's format. */
export type Signer = (message: Buffer) => Promise<string>;

async function readKeyText(file: string): Promise<string> {
  const text = await readUserText(file);
  if (text === null) throw new InputError(`The key ${file} is missing.`, 'Check its path.');
  return text.trim();
}

function ed25519(create: () => KeyObject): KeyObject | null {
  try {
    const key = create();
    return key.asymmetricKeyType === 'ed25519' ? key : null;
  } catch {
    return null;
  }
}

/** ssh-keygen asks for a passphrase, and uses ssh-agent if it is given the public half. */
async function signWithOpenSsh(file: string, message: Buffer): Promise<string> {
  const args = ['-Y', 'sign', '-n', NAMESPACE, '-f', path.resolve(file)];
  const { stdout, stderr, code, failed } = await execa('ssh-keygen', args, { input: message, reject: false });
  if (code === 'ENOENT')
    throw new HostError(`Signing with ${file} takes ssh-keygen.`, 'Install OpenSSH, or use a key in PEM.');
  if (failed && stderr.includes('incorrect passphrase'))
    throw new InputError(
      `${file} has a passphrase, and it was wrong or could not be asked for.`,
      `Type it at a terminal. Where there is none, add the key to ssh-agent, and name ${file}.pub.`,
    );
  if (failed) {
    const cause = stderr.split(/\r?\n/).findLast((line) => line.trim() !== '') ?? 'it failed';
    throw new InputError(
      `ssh-keygen cannot sign with ${file}: ${cause}`,
      'Name a private key that only you can read, or the .pub file of one that ssh-agent holds.',
    );
  }
  if (signerOf(message, stdout) === null) throw new InputError(`${file} is not an Ed25519 key.`, MAKE_ONE);
  return `${stdout}\n`;
}

export async function readSigner(file: string): Promise<Signer> {
  const text = await readKeyText(file);
  if (text.includes('BEGIN OPENSSH PRIVATE KEY') || text.startsWith(KEY_TYPE))
    return (message) => signWithOpenSsh(file, message);
  if (text.includes('ENCRYPTED'))
    throw new InputError(`${file} is a PEM key with a passphrase.`, 'Only an OpenSSH key may have one.');
  const key = ed25519(() => createPrivateKey(text));
  if (key === null) throw new InputError(`${file} is not an Ed25519 private key, from OpenSSH or in PEM.`, MAKE_ONE);
  return (message) => Promise.resolve(signMessage(message, key));
}

/** One key in PEM, or any number as OpenSSH writes them, one a line. */
export async function readPublicKeys(file: string): Promise<KeyObject[]> {
  const text = await readKeyText(file);
  if (text.includes('PRIVATE KEY')) throw new InputError(`${file} is a private key.`, 'Name its public half.');
  const found = text.includes('BEGIN PUBLIC KEY')
    ? [ed25519(() => createPublicKey(text))]
    : [...text.matchAll(/^ssh-ed25519[ \t]+(\S+)/gm)].map(([, blob = '']) => keyOfBlob(Buffer.from(blob, 'base64')));
  const keys = found.filter((key) => key !== null);
  if (keys.length > 0) return keys;
  throw new InputError(
    `${file} holds no Ed25519 public key.`,
    `Name a file with a line that starts with "${KEY_TYPE}", or a public key in PEM.`,
  );
}

/** Whoever could change the bundle could have put that key there. */
export function assertOutside(keyFile: string, runDir: string): void {
  if (!realpathSync(keyFile).startsWith(realpathSync(runDir) + path.sep)) return;
  throw new InputError(
    `${keyFile} lies inside the run, so it proves nothing about it.`,
    'Get the public key from the signer, by another way than the bundle.',
  );
}
