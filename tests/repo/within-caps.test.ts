import fc from 'fast-check';
import { expect, test } from 'vitest';
import { filesToLeaveOut, isOverCaps, roomBeside } from '../../src/repo/within-caps.js';

const caps = { files: 10, bytes: 1600 };
const choice = {
  caps,
  oldFolders: new Set(['src']),
  mayGo: ({ path }) => !path.endsWith('.must'),
  isLikelyFix: ({ path }) => path.includes('fix'),
};
const file = (path, size = 1) => ({ path, size, isNew: true });
const many = (count, name, size) => Array.from({ length: count }, (_, n) => file(name.replaceAll('#', n), size));
const keptOf = (files) => {
  const out = filesToLeaveOut(files, choice);
  return files.filter((one) => !out.includes(one)).map(({ path }) => path);
};

test.each([
  ['a huge file of the same type', [file('src/big.js', 5000)]],
  ['a crowd in a new folder', many(20, 'src/gen/#/#.js')],
  ['a crowd of another type', many(20, 'src/#.json')],
  ['several large files', many(3, 'src/#.js', 1595)],
  ['a huge file that the reference changes too', [file('src/fix.js', 5000)]],
])('a small file stays beside %s', (_, generated) => {
  expect(keptOf([file('src/parts.js', 10), ...generated])).toEqual(['src/parts.js']);
});

test("the reference's files go last", () => {
  expect(keptOf([file('src/fix.js', 1000), file('src/other.js', 900)])).toEqual(['src/fix.js']);
});

test('what is kept always fits, and nothing goes that may not or need not', () => {
  const name = fc.stringMatching(/^(src\/|gen\/|)(fix|a)\d\.(js|json|must)$/);
  const files = fc.uniqueArray(fc.tuple(name, fc.nat(700)), { selector: ([path]) => path, maxLength: 25 });
  const property = fc.property(files, (pairs) => {
    const all = pairs.map(([path, size]) => file(path, size));
    const fits = (some) => !isOverCaps(roomBeside(some, caps));
    const out = filesToLeaveOut(all, choice);
    if (!fits(all.filter((one) => !choice.mayGo(one)))) return out === null;
    return fits(all) === (out.length === 0) && out.every(choice.mayGo) && fits(all.filter((one) => !out.includes(one)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
