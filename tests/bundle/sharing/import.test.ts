import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { expect, test } from 'vitest';
import { assertOwnRun } from '../../../src/bundle/sharing/documents.js';
import { importRun } from '../../../src/bundle/sharing/import.js';
import { InputError } from '../../../src/common/errors.js';
import { rebuild } from '../../../src/viewer/derived-files.js';
import { readJson, readText, tempDir, writeFiles } from '../../support/files.js';
import { ACCEPTED, FORMAT_1, check, copyRun, editJson, filesIn, forgeSums } from '../../support/stored-runs.js';

const { id: RUN_ID } = readJson(FORMAT_1, 'run.json');

/** A run's files under `top`, and then the `extra` entries. */
function tarOf(extra = [], { from = FORMAT_1, top = 'run/' } = {}) {
  const tar = pack();
  for (const file of filesIn(from)) tar.entry({ name: top + file, mode: 0o4777 }, readFileSync(path.join(from, file)));
  for (const { body = '', ...header } of extra) tar.entry(header, body);
  tar.finalize();
  return buffer(tar);
}

/** Imports into `<dir>/runs`, which does not exist yet. */
function importing(bytes, options = {}, dir = tempDir()) {
  const archive = path.join(tempDir(), 'an export.tar.gz');
  writeFileSync(archive, bytes);
  return { dir, done: importRun(archive, path.join(dir, 'runs'), { rebuild, ...options }) };
}

async function expectRefusal(bytes, message, options) {
  const { dir, done } = importing(bytes, options);
  const error = await done.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(readdirSync(dir)).toEqual([]);
}

test.each(['run/', './run/', './', ''])('a run under "%s" arrives private, with its page made anew', async (top) => {
  const page = { name: `${top}report.html`, body: '<script>planted()</script>' };
  const { dir, done } = importing(gzipSync(await tarOf([page], { top })));
  const { runDir } = await done;
  expect([readdirSync(path.join(dir, 'runs')), (await check(runDir)).found]).toEqual([[RUN_ID], []]);
  expect(readText(runDir, 'report.html')).not.toContain('planted()');
  expect(['', 'run.json', ACCEPTED].map((name) => statSync(path.join(runDir, name)).mode & 0o7077)).toEqual([0, 0, 0]);
  expect(() => assertOwnRun(runDir)).toThrow(/was imported/);
});

test.each([
  [{ name: 'run/../../outside' }, /leads out of the folder/],
  [{ name: '../outside' }, /leads out of the folder/],
  [{ name: path.join(tempDir(), 'outside') }, /leads out of the folder/],
  [{ name: 'run/x', pax: { path: '../outside' } }, /leads out of the folder/],
  [{ name: 'run/link', type: 'symlink', linkname: '..' }, /is a link/],
  [{ name: 'run/link', type: 'link', linkname: 'run/run.json' }, /is a link/],
  [{ name: 'run/pipe', type: 'fifo' }, /special file/],
  [{ name: 'run/disk', type: 'block-device' }, /special file/],
  [{ name: 'run/tty', type: 'character-device' }, /special file/],
  [{ name: 'run/run.json', body: '{}' }, /occurs twice/],
  [{ name: 'run/run.json/below' }, /occurs twice/],
  [{ name: 'run/./run.json' }, /not a plain path/],
  [{ name: `run/${'a/'.repeat(100)}b` }, /too long or too deep/],
  [{ name: `run/${'a'.repeat(300)}` }, /too long or too deep/],
  [{ name: 'other/run.json' }, /exactly one run/],
  [{ name: 'run/extra.txt' }, /fails the check[^]*added: extra.txt/],
  [{ name: 'run/summary.json/x' }, /occurs twice/],
])('an archive with %j is refused, and leaves nothing', async (entry, message) => {
  await expectRefusal(gzipSync(await tarOf([entry])), message);
});

test('a bomb is refused by its header, and so is one of padding', async () => {
  const tar = pack();
  tar.entry({ name: 'run/huge', size: 2 ** 32 });
  const header = await new Promise((resolve) => tar.once('data', resolve));
  const zeros = Array(300).fill(gzipSync(Buffer.alloc(2 ** 20)));
  await expectRefusal(Buffer.concat([gzipSync(header), ...zeros]), /more than 256 MiB[^]*--max-size/);
  const whole = gzipSync(await tarOf());
  await expectRefusal(Buffer.concat([whole, ...zeros]), /more than 2 MiB/, { maxSize: 2 ** 21 });
});

test('so is a flood of folders', async () => {
  const folders = Array.from({ length: 400 }, (_, at) => ({ name: `run/${at}/${'a/'.repeat(60)}b` }));
  await expectRefusal(gzipSync(await tarOf(folders)), /more than 20000 entries/);
});

test('what is no whole archive is refused', async () => {
  const whole = gzipSync(await tarOf());
  for (const bytes of [
    '',
    'text',
    gzipSync('x'.repeat(2000)),
    whole.subarray(0, whole.length / 2),
    whole.subarray(0, -4),
  ])
    await expectRefusal(bytes, /not a whole .tar.gz/);
});

test.each(['../up', '.hidden', 'latest', '99990101-000000-00000'])('the id %s is refused', async (id) => {
  const from = writeFiles(copyRun(), { 'summary.json': null });
  editJson(from, 'run.json', (run) => (run.id = id));
  forgeSums(from, '');
  await expectRefusal(gzipSync(await tarOf([], { from })), /the id of its run/);
});

test('nothing is overwritten, not even an empty folder', async () => {
  const dir = tempDir();
  mkdirSync(path.join(dir, 'runs', RUN_ID), { recursive: true });
  await expect(importing(gzipSync(await tarOf()), {}, dir).done).rejects.toThrow(/exists, and is left as it is/);
  expect([readdirSync(path.join(dir, 'runs')), existsSync(path.join(dir, 'runs', RUN_ID, 'run.json'))]).toEqual([
    [RUN_ID],
    false,
  ]);
});
