import { expect, it } from 'vitest';
import { GitStore } from '../../src/repo/git-store.js';
import { packedPatch } from '../../src/repo/packed-patch.js';
import { applyPatchFile } from '../../src/task/patches.js';
import { tempDir } from '../support/files.js';

const lines = (count, word) => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join('');

it.each([
  [10, /^-gone 0$/m],
  [20_000, /^GIT binary patch$/m],
])('a patch that removes %i lines is small, and gives the same files', async (count, form) => {
  const store = GitStore.create(tempDir());
  const commitOf = (files) =>
    store.commit(null, () => ({
      put: Object.entries(files).map(([path, [text, mode = '100644']]) => ({ path, mode, blob: Buffer.from(text) })),
    }));
  const from = await commitOf({ gone: [lines(count, 'gone')], 'é b': ['a\r\n'], link: ['x', '120000'], kind: ['a'] });
  const to = await commitOf({ 'é b': ['b\r\n', '100755'], link: ['y', '120000'], kind: ['a', '120000'], empty: [''] });

  const bytes = await packedPatch(store, from, to);
  expect(String(bytes)).toMatch(form);
  expect(bytes.length).toBeLessThan(2000);
  expect((await applyPatchFile({ file: 'start.patch', bytes }, store, from)).commit).toBe(to);
});
