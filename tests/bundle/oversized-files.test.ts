import { mkdirSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ContentReader } from '../../src/bundle/content.js';
import { readDecisions } from '../../src/bundle/decisions.js';
import { readBundleText } from '../../src/bundle/documents.js';
import { checkedText } from '../../src/bundle/limits.js';
import { readBundle, readRun } from '../../src/bundle/reader.js';
import { createRunFolder } from '../../src/bundle/run-folder.js';
import { importRun } from '../../src/bundle/sharing/import.js';
import { packFolder } from '../../src/bundle/sharing/pack.js';
import { FolderWriter } from '../../src/bundle/writer.js';
import { excessIn } from '../../src/common/json-size.js';
import { SecretMask } from '../../src/common/secrets.js';
import { parseJson } from '../../src/common/text.js';
import { readJson, tempDir, writeFiles } from '../support/files.js';
import { ACCEPTED, FORMAT_1, check, copyRun, editJson } from '../support/stored-runs.js';

const mask = new SecretMask();
const runWith = (files) => writeFiles(copyRun(), files);
const planOf = (count) =>
  Array.from({ length: count }, (_, n) => ({ id: `t${n}`, task: 'answer', agent: 'a', model: null, repetition: n }));

/** The file takes no room on disk. */
function runWithHuge(file) {
  const dir = runWith({ [file]: '' });
  truncateSync(path.join(dir, file), 3 * 2 ** 30);
  return dir;
}

test.each([
  [{ 'run.json': '['.repeat(1e6) }, 'its run.json nests more than 100 levels deep'],
  [{ 'run.json': `[${'0,'.repeat(1.1e6)}0]` }, 'its run.json holds more than 1,000,000 values'],
  [{ [`${ACCEPTED}/trial.json`]: ' '.repeat(2 ** 21) }, 'trial.json is 2 MiB, and its limit is 1 MiB'],
  [{ 'summary.json': '['.repeat(1000) }, 'its summary.json nests'],
  [{ 'signatures/a.json': '['.repeat(1000) }, 'its signatures/a.json nests'],
  [{ SHA256SUMS: '\n'.repeat(2.1e6) }, 'its SHA256SUMS has more than 2,000,000 lines'],
])('an import refuses oversized file %#, and leaves nothing', async (files, words) => {
  const [archive, dir] = [path.join(tempDir(), 'a.tar.gz'), tempDir()];
  await packFolder(runWith(files), 'run', archive);
  const options = { rebuild: async () => undefined, summarize: () => ({}) };
  await expect(importRun(archive, path.join(dir, 'runs'), options)).rejects.toThrow(words);
  expect(readdirSync(dir)).toEqual([]);
});

test('a 3 GB trial.json is one damaged trial to a reader, and stops a check', async () => {
  const dir = runWithHuge(`${ACCEPTED}/trial.json`);
  const { trials, damaged } = readBundle(dir);
  expect([trials.length, ...damaged.values()]).toEqual([
    1,
    expect.stringContaining('is 3 GiB, and its limit is 1 MiB'),
  ]);
  await expect(check(dir)).rejects.toThrow('trial.json is 3 GiB');
});

test('every reader has a limit', async () => {
  expect(() => readRun(runWithHuge('run.json'))).toThrow('its limit is 32 MiB');
  expect(() => readDecisions(runWithHuge('decisions.jsonl'))).toThrow('its limit is 256 MiB');
  const patch = `${ACCEPTED}/changes.patch`;
  await expect(new ContentReader().bytes(path.join(runWithHuge(patch), patch))).rejects.toThrow('its limit is 256 MiB');
  expect(() => checkedText('model.jsonl', Buffer.from('['.repeat(3e6)))).toThrow('nests more than 10000 levels');
  expect(parseJson('['.repeat(1e6) + ']'.repeat(1e6))).toBeUndefined();

  const file = path.join(copyRun(), 'run.json');
  rmSync(file);
  mkdirSync(file);
  expect(() => readBundleText(file)).toThrow('is not a file');
});

test('encrypted content has the same limits', async () => {
  const identity = await generateIdentity();
  const writer = new FolderWriter(tempDir(), mask, [await identityToRecipient(identity)]);
  await writer.copy('details.json', [Buffer.from('['.repeat(1000))]);
  await writer.copy('a.sig', [Buffer.alloc(2 ** 20 + 1)]);
  writeFileSync(path.join(writer.dir, 'key'), identity);
  const content = await ContentReader.open(path.join(writer.dir, 'key'));
  await expect(content.text(path.join(writer.dir, 'details.json'))).rejects.toThrow('nests more than 100 levels');
  await expect(content.bytes(path.join(writer.dir, 'a.sig'))).rejects.toThrow('over its limit of 1 MiB');
});

test('a plan of 20,000 trials opens, unless it is damaged or repeats a trial', () => {
  const dir = copyRun();
  const withPlan = (plan) => (editJson(dir, 'run.json', (run) => (run.plan = plan)), readRun(dir));
  expect(withPlan(planOf(20_000)).plan).toHaveLength(20_000);
  expect(() => withPlan(Array(100_000).fill({}))).toThrow('is damaged (a field is missing or wrong)');
  expect(() => withPlan([...planOf(1), ...planOf(1)])).toThrow('it plans a trial twice');
});

test('a run that could not be opened is never stored', async () => {
  const [run, dir] = [{ ...readJson(FORMAT_1, 'run.json'), plan: planOf(170_000) }, tempDir()];
  const made = createRunFolder(dir, run, { tasks: [], commandLine: [], mask });
  await expect(made).rejects.toThrow('A run of 170,000 trials is too large');
  expect(readdirSync(dir)).toEqual([]);
});

test('depth is measured exactly, whatever the strings hold', () => {
  const depthOf = (value) =>
    typeof value === 'object' && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const noise = fc.string({ unit: fc.constantFrom('[', '{', '"', '\\', ',', '\n', ']') });
  const property = fc.property(fc.jsonValue(), noise, (value, text) => {
    const [json, depth] = [JSON.stringify([text, value, text], null, 1), 1 + depthOf(value)];
    const passes = (most) => excessIn(json, { depth: most, values: Infinity }) === null;
    return passes(depth) && !passes(depth - 1);
  });
  fc.assert(property, { seed: 1 });
});
