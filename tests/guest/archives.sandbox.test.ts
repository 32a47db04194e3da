import { lstatSync, readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { pack } from 'tar-stream';
import { expect, test } from 'vitest';
import { unpack } from '../../src/guest/archives.js';
import { digestOf, shapeOf } from '../../src/guest/files.js';
import { readTar } from '../../src/guest/read-tar.js';
import { makeFreshRepo } from '../../src/repo/fresh-repo.js';
import { filesOfArchive } from '../../src/repo/incoming-files.js';
import { tempDir } from '../support/files.js';

const part = fc.constantFrom('a', 'b c', 'é', 'two\nlines', 'k=v', 'x'.repeat(97), 'y'.repeat(152), '日本'.repeat(40));
const path = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => `${parts.join('/')}.f`);
const entry = fc.oneof(
  fc.record({ target: path }),
  fc.record({
    isProgram: fc.boolean(),
    content: fc.constantFrom(0, 1, 511, 512, 513, 1024, 3000).map((length) => '\0z'.repeat(length).slice(0, length)),
  }),
);
const trees = fc.dictionary(path, entry, { maxKeys: 6, noNullPrototype: true });
const chunkSizes = fc.constantFrom(1, 7, 511, 512, 513, 65_536);

function archiveOf(tree) {
  const tar = pack();
  for (const [name, { target, isProgram, content }] of Object.entries(tree)) {
    if (target) tar.entry({ name, type: 'symlink', linkname: target });
    else tar.entry({ name, mode: isProgram ? 0o755 : 0o644 }, Buffer.from(content));
  }
  tar.finalize();
  return tar;
}

async function* chunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function read(bytes, chunkSize) {
  const tree = {};
  await readTar(chunks(bytes, chunkSize), ({ path, type, mode, target }) => {
    if (type === 'link') tree[path] = { target };
    if (type !== 'file') return undefined;
    let content = '';
    return (piece, isLast) => {
      content += piece.toString();
      if (isLast) tree[path] = { isProgram: (mode & 0o100) !== 0, content };
    };
  });
  return tree;
}

test('it reads what tar-stream and git write, however the bytes arrive', async () => {
  const property = fc.asyncProperty(trees, chunkSizes, async (tree, chunkSize) => {
    expect(await read(await buffer(archiveOf(tree)), chunkSize)).toEqual(tree);
    const repo = await makeFreshRepo(tempDir(), filesOfArchive(archiveOf(tree)));
    expect(await read(await buffer(repo.files()), chunkSize)).toEqual(tree);
  });
  await fc.assert(property, { seed: 11, numRuns: 30 });
});

test.each([0, 100, 512, 1000, 1536])('an archive cut after %i bytes is refused', async (length) => {
  const bytes = await buffer(archiveOf({ a: { content: 'x'.repeat(600) } }));
  await expect(read(bytes.subarray(0, length), 512)).rejects.toThrow('cut short');
});

// Or an untouched test would count as rewritten, and its suite as tampered with.
test.each([512, 513, 1024, 65_536, 1e7])(
  'what is noted of a file unpacked in chunks of %i is what reading it gives',
  async (size) => {
    const lengths = [0, 1, 511, 512, 513, 65_536, 262_143, 262_144, 262_145, 600_000];
    const tree = Object.fromEntries(
      lengths.map((length, at) => [
        `f${length}`,
        { isProgram: at % 2 === 0, content: 'abc'.repeat(length).slice(0, length) },
      ]),
    );
    const [dir, noted] = [tempDir(), new Map()];
    await unpack(chunks(await buffer(archiveOf(tree)), size), dir, noted);
    for (const [name, { content }] of Object.entries(tree)) {
      const [file, stats] = [`${dir}/${name}`, lstatSync(`${dir}/${name}`)];
      expect(readFileSync(file, 'utf8') === content, name).toBe(true);
      expect(noted.get(name), name).toEqual({ shape: shapeOf(stats), digest: digestOf(file, stats) });
    }
  },
);
