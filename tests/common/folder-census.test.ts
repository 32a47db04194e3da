import { renameSync, rmSync, utimesSync } from 'node:fs';
import { expect, it } from 'vitest';
import { FolderCensus } from '../../src/common/folder-census.js';
import { tempDir, writeFiles } from '../support/files.js';

const FILES = { 'a/b/deep': '', 'a/b/other': '', top: '' };

it.each([
  ['nothing', [false, false], () => {}],
  ['a new file', [false, false], (dir) => writeFiles(dir, { 'a/b/new': '' })],
  ['one deep file', [false, true], (dir) => rmSync(`${dir}/a/b/deep`)],
  ['all of it', [true, true], (dir) => rmSync(dir, { recursive: true })],
  ['a folder made again', [true, false], (dir) => (renameSync(dir, `${dir}-old`), writeFiles(dir, FILES))],
])('after %s, a folder is [gone, short of files]: %j', async (_, expected, change) => {
  const dir = writeFiles(`${tempDir()}/root`, FILES);
  utimesSync(`${dir}/a/b`, 0, 0);
  const census = await FolderCensus.take(dir);
  change(dir);
  expect([census.isGone, await census.lacksFiles()]).toEqual(expected);
});
