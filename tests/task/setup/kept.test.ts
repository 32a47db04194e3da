import { mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { pack } from 'tar-stream';
import { expect, test } from 'vitest';
import { readConfigDocument } from '../../../src/config/load.js';
import { KeptTree } from '../../../src/task/setup/kept-tree.js';
import { layOut } from '../../../src/task/setup/layout.js';
import { linkTwins } from '../../../src/task/setup/link-twins.js';
import { SecretScan } from '../../../src/task/setup/secret-scan.js';
import { tempDir } from '../../support/files.js';

function unpack(headers, root = tempDir()) {
  const tar = pack();
  for (const header of headers) tar.entry(header, ...(header.type ? [] : ['content']));
  tar.finalize();
  return new KeptTree(root, new SecretScan({ secrets: {}, certificates: [] }), 20).unpack(Readable.from(tar));
}

test('an archive writes nothing outside its folder, and nothing past its limit', async () => {
  const outside = tempDir();
  const link = (linkname) => ({ name: 'a', type: 'symlink', linkname });
  await expect(unpack([link(outside), { name: 'a/file' }])).rejects.toThrow('in the way');
  await expect(unpack([link(`${outside}/file`), { name: 'a' }])).rejects.toThrow('in the way');
  await expect(unpack([{ name: `../${outside.split('/').at(-1)}/file` }])).rejects.toThrow('no valid path');
  await expect(unpack([{ name: `${outside}/file` }])).rejects.toThrow('no valid path');
  await expect(unpack([{ name: 'a' }, { name: 'b' }, { name: 'c' }])).rejects.toThrow('it is over');
  expect(readdirSync(outside)).toEqual([]);
});

test.each(['workspace', 'opt', 'opt/trialbox/deps'])(
  'an archive cannot make trials mount a link at %s',
  async (name) => {
    await expect(unpack([{ name, type: 'symlink', linkname: tempDir() }])).rejects.toThrow('in the way of a folder');
    await unpack([{ name, type: 'directory' }]);
  },
);

test('an archive makes no setuid file, hard link or device', async () => {
  const root = tempDir();
  await unpack(
    [
      { name: 'a', mode: 0o6777 },
      { name: 'b', type: 'link', linkname: 'a' },
      { name: 'c', type: 'block-device' },
    ],
    root,
  );
  expect([readdirSync(root), statSync(`${root}/a`).mode & 0o7777]).toEqual([['a'], 0o755]);
});

test('a secret is found in each spelling, wherever the chunks end', () => {
  const spellings = [
    (text) => text,
    JSON.stringify,
    encodeURIComponent,
    (text) => Buffer.from(text).toString('base64'),
  ];
  const secrets = fc.string({ minLength: 8 }).filter((secret) => !/^(.)\1*$/.test(secret));
  const property = fc.property(
    secrets,
    fc.string(),
    fc.constantFrom(...spellings),
    fc.nat(),
    (secret, before, spell, cut) => {
      const scan = new SecretScan({ secrets: { KEY: secret }, certificates: [] });
      const [bytes, look] = [Buffer.from(spell(`${before}${secret}.`)), scan.file()];
      const at = cut % bytes.length;
      expect(look(bytes.subarray(0, at)) ?? look(bytes.subarray(at))).toBe('the secret KEY');
      expect(scan.file()(Buffer.alloc(64, 0xff))).toBeNull();
    },
  );
  fc.assert(property, { seed: 7 });
});

test("large folders are mounted, small ones are copied, and the task's own files are never covered", () => {
  const folder = (name, files) => [
    [`workspace/${name}`, 'folder'],
    ...Array.from({ length: files }, (_, index) => [`workspace/${name}/${index}`, 1]),
  ];
  const entries = [
    ...folder('.yarn', 0),
    ...folder('.yarn/cache', 2000),
    ...folder('a/node_modules', 5),
    ['workspace/go.sum', 1],
  ];
  const installed = { root: '/cache', digest: '', kept: ['.yarn', 'a/node_modules', 'go.sum'], writable: [], entries };
  const { seed, scratch } = layOut(installed, ['.yarn/releases/yarn.js', 'go.sum']);
  expect(seed).toEqual({ mounted: ['.yarn/cache'], copied: ['a/node_modules'], caches: [] });
  expect(scratch).toEqual(['/workspace/.yarn']);
});

test('the config, which every bundle stores, cannot spell out a password', () => {
  const read = (setup) => () => readConfigDocument({ setup }, 'the test');
  expect(read({ proxy: 'http://me:word@proxy.test' })).toThrow('must hold no password');
  expect(read({ env: { INDEX: 'https://me:word@mirror.test' } })).toThrow('must hold no password');
  expect(read({ env: { INDEX: 'https://me:${WORD}@mirror.test' }, secrets: ['WORD'] })).not.toThrow();
  expect(read({ env: { INDEX: 'https://me:${WORD}@mirror.test' } })).toThrow('setup.secrets');
});

test('two installs store a file once only if its bytes and its mode agree', () => {
  const treeOf = (files) => {
    const root = `${tempDir()}/private`;
    mkdirSync(root);
    for (const [name, [text, mode]] of Object.entries(files)) writeFileSync(`${root}/${name}`, text, { mode });
    return { root, entries: Object.entries(files).map(([name, [text]]) => [name, text.length]) };
  };
  const old = treeOf({ same: ['a', 0o644], edited: ['a', 0o644], program: ['a', 0o644] });
  const own = treeOf({ same: ['a', 0o644], edited: ['b', 0o644], program: ['a', 0o755], new: ['a', 0o644] });
  linkTwins(own, [old]);
  expect(readdirSync(own.root).filter((name) => statSync(`${own.root}/${name}`).nlink > 1)).toEqual(['same']);
  expect(readFileSync(`${own.root}/edited`, 'utf8')).toBe('b');
});
