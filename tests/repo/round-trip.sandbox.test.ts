// Whatever files a workspace holds, the stored patch must make exactly those of the starting repo.
import { execFileSync } from 'node:child_process';
import { chmodSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { pack } from 'tar-stream';
import { expect, test } from 'vitest';
import { countLines, diff } from '../../src/repo/changes.js';
import { makeFreshRepo } from '../../src/repo/fresh-repo.js';
import { importFiles } from '../../src/repo/import-files.js';
import { filesOfArchive, filesOfFolder } from '../../src/repo/incoming-files.js';
import { tempDir, writeFiles } from '../support/files.js';

function archiveOf(files) {
  const tar = pack();
  for (const [name, { content, kind }] of Object.entries(files)) {
    if (kind === 'link') tar.entry({ name, type: 'symlink', linkname: '/etc/hostname' });
    else tar.entry({ name, mode: kind === 'program' ? 0o755 : 0o644 }, Buffer.from(content));
  }
  tar.finalize();
  return filesOfArchive(tar);
}

const name = fc.constantFrom(
  'a.txt',
  'b c.js',
  'dir/é.py',
  'dir/"q".md',
  'two\nlines',
  '-dash',
  'diff --git ends\n',
  'back\\slash',
  '.gitattributes',
);
const line = fc.constantFrom(
  'x\n',
  'y\r\n',
  'diff --git a/x b/x\n',
  '@@ -1 +1 @@\n',
  '++ b\n',
  '-- a\n',
  '* text=auto\n',
  'no end',
  '\0\xff',
);
const file = fc.record({
  content: fc.array(line).map((lines) => lines.join('')),
  kind: fc.constantFrom('plain', 'plain', 'program', 'link'),
});
const files = fc.dictionary(name, file, { maxKeys: 5 });

test('a patch makes the same files again, and each change gets its own lines', async () => {
  const property = fc.asyncProperty(files, files, async (before, after) => {
    const dir = tempDir();
    const repo = await makeFreshRepo(dir, archiveOf(before));
    const store = repo.store.branchOff(`${dir}/trial`);
    const commit = await importFiles(store, archiveOf(after), {
      parent: repo.commit,
      deleted: () => Object.keys(before),
    });
    const { patch, changes, stat } = await diff(store, repo.commit, commit);
    const apart = (...options) => store.run(['diff-tree', '-r', ...options, repo.commit, commit]);
    expect([patch, stat]).toEqual([await apart('--patch', '--binary'), await apart('--stat=200')]);
    expect(await store.apply(repo.commit, patch, commit)).toBe(patch.length > 0 ? commit : repo.commit);
    const entries = await store.list(await store.apply(repo.commit, patch, repo.commit));

    expect(entries).toEqual(await store.list(commit));
    expect(entries.map(({ path }) => path).sort()).toEqual(Object.keys(after).sort());
    for (const { path, blob } of entries)
      if (after[path].kind !== 'link') expect((await store.read(blob)).toString()).toBe(after[path].content);
    for (const { path, added, removed } of changes) {
      const isNewText = !before[path] && after[path].kind !== 'link' && !after[path].content.includes('\0');
      if (isNewText)
        expect([added, countLines(removed)]).toEqual([after[path].content.replace(/(?<=[^\n])$/, '\n'), 0]);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 25 });
});

test.each(['../outside', '/etc/passwd', 'a/../../b', '.git/config', 'sub/.GIT/hooks/x'])(
  'an archive that names %s is refused',
  async (path) => {
    const dir = tempDir();
    await expect(makeFreshRepo(dir, archiveOf({ [path]: { content: 'x', kind: 'plain' } }))).rejects.toThrow(
      'cannot be part of a repo',
    );
  },
);

test('a folder gives the same commit as an archive of it', async () => {
  const dir = writeFiles(tempDir(), {
    'a b/é.txt': 'x\r\n',
    empty: '',
    'run.sh': 'true\n',
    large: Buffer.alloc(3_000_000, 'abc'),
    'sub/.git/config': 'left out',
  });
  chmodSync(`${dir}/run.sh`, 0o755);
  symlinkSync('a b', `${dir}/link`);
  const archive = execFileSync('tar', ['-c', '--exclude=.git', '-C', dir, '.'], { maxBuffer: Infinity });
  execFileSync('mkfifo', [`${dir}/pipe`]);
  const repo = await makeFreshRepo(tempDir(), filesOfFolder(dir));

  expect(repo.commit).toBe((await makeFreshRepo(tempDir(), filesOfArchive([archive]))).commit);
  expect((await repo.store.list(repo.commit)).map(({ mode, path }) => `${mode} ${path}`)).toEqual([
    '100644 a b/é.txt',
    '100644 empty',
    '100644 large',
    '120000 link',
    '100755 run.sh',
  ]);
  expect([...filesOfFolder(dir, { followLinks: true })].map(({ path }) => path)).toContain('link/é.txt');
});
