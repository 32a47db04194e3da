import { chmodSync, existsSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { snapshotKit } from '../../src/agents/own-kit.js';
import { cacheDir } from '../../src/common/cache.js';
import { readText, tempDir, writeFiles } from '../support/files.js';

beforeEach(() => void vi.stubEnv('TRIALBOX_CACHE', tempDir()));
afterEach(() => void vi.unstubAllEnvs());

const makeKit = () => writeFiles(tempDir(), { 'run.sh': 'one', 'lib/part': 'two' });
const snapshot = (folder, options) =>
  snapshotKit('agents.mine.kit', folder, { hide: [], mountsAsUid: undefined, ...options });

it.each([
  ['an edit', true, (kit) => writeFiles(kit, { 'lib/part': 'owt' })],
  ['a new name', true, (kit) => writeFiles(kit, { 'lib/part': null, 'lib/trap': 'two' })],
  ['chmod +x', true, (kit) => chmodSync(`${kit}/run.sh`, 0o755)],
  ['a link', true, (kit) => symlinkSync('run.sh', `${kit}/start`)],
  ['another umask', false, (kit) => chmodSync(`${kit}/run.sh`, 0o660)],
  ["git's and Python's own files", false, (kit) => writeFiles(kit, { '.git/index': '', 'lib/__pycache__/a.pyc': '' })],
])('after %s, a kit has another digest: %s', async (_, differs, change) => {
  const [first, second] = [makeKit(), makeKit()];
  change(second);
  expect((await snapshot(first)).digest !== (await snapshot(second)).digest).toBe(differs);
});

it('keeps the copy that a run began with, whatever becomes of the folder', async () => {
  const kit = makeKit();
  const first = await snapshot(kit);
  writeFiles(kit, { 'run.sh': 'edited' });
  expect(readText((await snapshot(kit)).dir, 'run.sh')).toBe('edited');
  rmSync(kit, { recursive: true });
  expect(await snapshot(kit, { digest: first.digest })).toEqual(first);
  expect(readText(first.dir, 'run.sh')).toBe('one');
});

it('shows nobody more than the folder does', async () => {
  const kit = makeKit();
  symlinkSync(writeFiles(tempDir(), { secret: '' }), `${kit}/outside`);
  await snapshot(kit);
  chmodSync(`${kit}/run.sh`, 0o600);
  const { dir } = await snapshot(kit);
  expect(readlinkSync(`${dir}/outside`)).toBe(readlinkSync(`${kit}/outside`));
  expect([`${dir}/run.sh`, path.dirname(dir)].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o700]);
});

it('refuses a folder that holds hidden tests or the cache, and copies nothing', async () => {
  const kit = makeKit();
  await expect(snapshot(kit, { hide: [`${kit}/lib`] })).rejects.toThrow(/would show .*lib to the agent/);
  await expect(snapshot(cacheDir())).rejects.toThrow(/would show/);
  await expect(snapshot(`${kit}/absent`)).rejects.toThrow(/there is no folder/);
  expect(readdirSync(cacheDir())).toEqual([]);
});

it('drops a copy that has long been unused', async () => {
  const [old, recent] = [await snapshot(makeKit()), await snapshot(writeFiles(makeKit(), { more: '' }))];
  utimesSync(path.resolve(old.dir, '../..'), 0, 0);
  await snapshot(tempDir());
  expect([existsSync(old.dir), existsSync(recent.dir)]).toEqual([false, true]);
});
