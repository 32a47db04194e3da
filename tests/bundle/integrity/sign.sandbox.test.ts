import { execFileSync, spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { appendDecision } from '../../../src/bundle/decisions.js';
import { assertOutside, readPublicKeys, readSigner } from '../../../src/bundle/integrity/keys.js';
import { signRun } from '../../../src/bundle/integrity/sign.js';
import { signMessage, signerOf } from '../../../src/bundle/integrity/ssh-signature.js';
import { applyPruning, planPruning } from '../../../src/bundle/prune.js';
import { readRun } from '../../../src/bundle/reader.js';
import { sealRun } from '../../../src/bundle/run-folder.js';
import { describeIfPresent } from '../../support/engines.js';
import { readText, tempDir, writeFiles } from '../../support/files.js';
import { ACCEPTED, FORMAT_1, REJECTED, check, copyRun, forgeSums, pemKeys } from '../../support/stored-runs.js';

const [mine, theirs] = [pemKeys(), pemKeys()];
const trusting = { publicKeys: [mine.publicKey] };
const sign = async (runDir, { key } = mine) => signRun(runDir, await readSigner(key));
const decide = (runDir, reason) => appendDecision(runDir, { trial: null, decision: 'accept', author: 'a', reason });

async function signedRun() {
  const runDir = copyRun();
  decide(runDir, 'first');
  return { runDir, ...(await sign(runDir)) };
}

test('a signature counts only against a key that the verifier names', async () => {
  const { runDir, key } = await signedRun();
  expect(await check(runDir, { publicKeys: await readPublicKeys(mine.pub) })).toMatchObject({
    ok: true,
    signature: { status: 'valid', key },
  });
  expect((await check(runDir)).signature).toMatchObject({ status: 'unchecked', key: null });
  expect((await check(runDir, { publicKeys: [theirs.publicKey] })).found).toEqual(['unsigned signatures']);
  expect((await check(FORMAT_1, trusting)).found).toEqual(['unsigned signatures']);
  cpSync(mine.pub, path.join(runDir, 'key.pub'));
  expect(() => assertOutside(path.join(runDir, 'key.pub'), runDir)).toThrow(/inside the run/);
});

test('forged sums are named, and a forger cannot sign in the place of the key', async () => {
  const { runDir } = await signedRun();
  writeFiles(runDir, { [`${ACCEPTED}/stdout.log`]: 'other', 'inputs/tasks/answer/prompt.md': 'Easier.' });
  forgeSums(runDir, ACCEPTED, '');
  const forged = ['changed inputs/tasks/answer/prompt.md', `changed ${ACCEPTED}/SHA256SUMS`];
  expect(await check(runDir, trusting)).toMatchObject({ found: forged, signature: { status: 'invalid' } });
  expect((await check(runDir)).found).toEqual(forged);
  await expect(sign(runDir)).rejects.toThrow(/not signed[^]*prompt\.md/);

  rmSync(path.join(runDir, 'signatures'), { recursive: true });
  await sign(runDir, theirs);
  expect((await check(runDir, trusting)).found).toEqual(['unsigned signatures']);
});

test('an edited statement is no signature', async () => {
  const { runDir, file } = await signedRun();
  writeFiles(path.dirname(file), { [path.basename(file)]: readText(file).replace('"signedAt": "2', '"signedAt": "1') });
  expect((await check(runDir, trusting)).found).toEqual([
    'unsigned signatures',
    `changed ${path.relative(runDir, file)}`,
  ]);
});

test('decisions may be added, and those that were signed may not change', async () => {
  const { runDir } = await signedRun();
  expect((await sign(runDir)).isNew).toBe(false);
  decide(runDir, 'second');
  expect(await check(runDir, trusting)).toMatchObject({
    ok: true,
    signature: { decisions: { signed: 1, later: 1 } },
    notes: [expect.stringMatching(/the last 1 decision/)],
  });
  expect((await sign(runDir)).isNew).toBe(true);
  const log = readText(runDir, 'decisions.jsonl');
  for (const changed of [log.replace('second', 'forged'), log.replace(/\n.*\n$/, '\n'), '']) {
    writeFiles(runDir, { 'decisions.jsonl': changed });
    expect((await check(runDir, trusting)).found).toEqual(['changed decisions.jsonl']);
  }
});

test('a pruned run still verifies, and says that the pruning was not signed', async () => {
  const { runDir } = await signedRun();
  applyPruning(planPruning(runDir, { synthetic: 0 }, Infinity));
  const { found, notes, signature } = await check(runDir, trusting);
  expect([found, signature.status, notes.join()]).toEqual([[], 'valid', expect.stringMatching(/the last pruning/)]);
});

test('trials that come later are unsigned until the run is signed again', async () => {
  const runDir = copyRun();
  rmSync(path.join(runDir, REJECTED), { recursive: true });
  forgeSums(writeFiles(runDir, { 'summary.json': null }), '');
  await sign(runDir);
  cpSync(path.join(FORMAT_1, REJECTED), path.join(runDir, REJECTED), { recursive: true });
  expect((await check(runDir, trusting)).found).toEqual([`unsigned ${REJECTED}/SHA256SUMS`]);
  await expect(sign(runDir)).rejects.toThrow(/being worked on/);
  await sealRun(runDir, readRun(runDir));
  expect((await check(runDir, trusting)).found).toEqual([`unsigned ${REJECTED}/SHA256SUMS`]);
  expect((await check(runDir)).found).toEqual([]);
  await sign(runDir);
  expect((await check(runDir, trusting)).found).toEqual([]);
});

test('no changed byte of a message or a signature passes, and none throws', () => {
  const message = Buffer.from('what was signed');
  const blob = Buffer.from(signMessage(message, mine.privateKey).replace(/-----.*/g, ''), 'base64');
  const armored = (bytes) => `-----BEGIN SSH SIGNATURE-----\n${bytes.toString('base64')}\n-----END SSH SIGNATURE-----`;
  const flip = (bytes, at, bits) => Buffer.from(bytes.map((byte, i) => (i === at % bytes.length ? byte ^ bits : byte)));
  expect(signerOf(message, armored(blob)).equals(mine.publicKey)).toBe(true);
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 255 }), (at, bits) => {
    expect(signerOf(message, armored(flip(blob, at, bits)))).toBeNull();
    expect(signerOf(message, armored(blob.subarray(0, at % blob.length)))).toBeNull();
    expect(signerOf(flip(message, at, bits), armored(blob))).toBeNull();
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a key of the wrong kind gets a clear error, and one saved on Windows works', async () => {
  const other = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  const dir = writeFiles(tempDir(), { other, windows: `\ufeff${readText(mine.pub).replaceAll('\n', '\r\n')}` });
  await expect(readSigner(path.join(dir, 'other'))).rejects.toThrow(/not an Ed25519 private key/);
  await expect(readSigner(mine.pub)).rejects.toThrow(/not an Ed25519 private key/);
  await expect(readSigner(path.join(dir, 'none'))).rejects.toThrow(/is missing/);
  await expect(readPublicKeys(mine.key)).rejects.toThrow(/is a private key/);
  expect((await readPublicKeys(path.join(dir, 'windows')))[0].equals(mine.publicKey)).toBe(true);
});

describeIfPresent('with OpenSSH', spawnSync('ssh-keygen', ['-?']).error ? 'ssh-keygen is not installed' : null, () => {
  const makeKey = (type, passphrase = '') => {
    const key = path.join(tempDir(), 'my key');
    execFileSync('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-f', key]);
    return { key };
  };

  test('its keys sign', async () => {
    const [runDir, { key }] = [copyRun(), makeKey('ed25519')];
    const signature = await sign(runDir, { key });
    expect(execFileSync('ssh-keygen', ['-l', '-f', key]).toString()).toContain(signature.key);
    expect((await check(runDir, { publicKeys: await readPublicKeys(`${key}.pub`) })).signature.status).toBe('valid');
    await expect(sign(runDir, makeKey('ecdsa'))).rejects.toThrow(/not an Ed25519 key/);
  });

  test('a key with a passphrase signs once that is given', async () => {
    const [runDir, locked] = [copyRun(), makeKey('ed25519', 'right')];
    const asker = path.join(tempDir(), 'ask');
    const answer = (text) => writeFileSync(asker, `#!/bin/sh\necho ${text}\n`, { mode: 0o700 });
    onTestFinished(vi.unstubAllEnvs);
    vi.stubEnv('SSH_ASKPASS', asker).stubEnv('SSH_ASKPASS_REQUIRE', 'force').stubEnv('SSH_AUTH_SOCK', '');
    answer('wrong');
    await expect(sign(runDir, locked)).rejects.toThrow(/has a passphrase[^]*ssh-agent/);
    answer('right');
    expect((await sign(runDir, locked)).isNew).toBe(true);
  });

  test('it checks what a key in PEM has signed', async () => {
    const { file, publicKey } = await signedRun();
    const signers = path.join(writeFiles(tempDir(), { signers: `signer ${publicKey}\n` }), 'signers');
    const args = ['-Y', 'verify', '-f', signers, '-I', 'signer', '-n', 'trialbox', '-s', `${file}.sig`];
    expect([readFileSync(file), 'other'].map((input) => spawnSync('ssh-keygen', args, { input }).status)).toEqual([
      0, 255,
    ]);
  });
});

test("a signature from before an audit's grading does not cover its grade", async () => {
  const [runDir, { key, publicKey }] = [copyRun(), pemKeys()];
  await signRun(runDir, await readSigner(key));
  writeFiles(runDir, { 'audit.json': '{"grade":"A"}' });
  expect((await check(runDir, { publicKeys: [publicKey] })).found).toEqual(['unsigned audit.json']);
  expect((await check(runDir)).notes.join()).toContain("The audit's grade was not checked");
  await signRun(runDir, await readSigner(key));
  expect(await check(runDir, { publicKeys: [publicKey] })).toMatchObject({ ok: true, notes: [] });
});
