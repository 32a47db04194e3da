import { chmodSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { cachedFolder, storeResult } from '../../src/common/cache.js';
import { withDeadline } from '../../src/common/clock.js';
import { messageOf } from '../../src/common/errors.js';
import { shuffled } from '../../src/common/random.js';
import { SecretMask } from '../../src/common/secrets.js';
import { clip, listSome, plural, suggest } from '../../src/common/text.js';
import { duration, formatDuration, formatSize, size, spellDuration, spellSize } from '../../src/common/units.js';
import { readText, tempDir, writeFiles } from '../support/files.js';

describe('units', () => {
  it.each([
    [duration, { '90s': 90_000, '1h 30m': 5_400_000, '1.5H': 5_400_000, '2 minutes': 120_000, '5ms': 5 }],
    [size, { '4GiB': 2 ** 32, '4g': 2 ** 32, '4Gi': 2 ** 32, '4 GB': 4e9, '0.5MiB': 2 ** 19 }],
  ])('reads each spelling %#', (schema, values) => {
    expect(Object.keys(values).map((text) => schema.parse(text))).toEqual(Object.values(values));
  });

  it.each([30, '30', '0s', '-5s', '1,5h', '501h', '5 constructor', ''])('refuses the time %j', (text) => {
    expect(duration.safeParse(text).error.issues[0].message).toContain('with its unit');
  });

  it('spells any value so that it reads back', () => {
    const property = fc.property(fc.integer({ min: 1, max: 1_800_000_000 }), (value) => {
      expect([duration.parse(spellDuration(value)), size.parse(spellSize(value * 512))]).toEqual([value, value * 512]);
    });
    fc.assert(property, { seed: 1 });
  });

  it('formats for people', () => {
    expect([1234, 59_960, 3_599_600].map(formatDuration)).toEqual(['1.2s', '1m00s', '1h00m']);
    expect([512, 1.5 * 2 ** 20, 2 ** 32].map(formatSize)).toEqual(['0.5 KiB', '1.5 MiB', '4 GiB']);
  });
});

describe('secrets', () => {
  const key = 'sk-"größe"/0123456789';

  it('masks a key as it is, in JSON and in a URL, and leaves placeholders alone', () => {
    const text = `${key} ${JSON.stringify(key)} ${encodeURIComponent(key)} local`;
    expect(new SecretMask([key, 'local', undefined]).text(text)).toBe('[secret] "[secret]" [secret] local');
  });

  it('masks a stream wherever its chunks end, and keeps other bytes', () => {
    const around = (word) => Buffer.concat([Buffer.from([0xff]), Buffer.from(`sk-${word}${word} é sk-"`)]);
    const bytes = around(key);
    const property = fc.property(fc.array(fc.nat(bytes.length)), (places) => {
      const cuts = [0, ...places.sort((a, b) => a - b)];
      const chunks = [...cuts.map((from, at) => bytes.subarray(from, cuts[at + 1])), null];
      expect(Buffer.concat(chunks.map(new SecretMask([key]).stream()))).toEqual(around('[secret]'));
    });
    fc.assert(property, { seed: 1 });
  });
});

it('words lists, counts and suggestions', () => {
  expect([plural(1, 'test'), plural(1200, 'test')]).toEqual(['1 test', '1,200 tests']);
  expect([clip('abc', 3), clip('abcd', 3), clip('a😀😀', 3)]).toEqual(['abc', 'ab…', 'a…']);
  expect(listSome(['a', 'b', 'c', 'd', 'e'])).toBe('a, b, c and 2 more');
  expect(suggest('memroy', ['cpus', 'memory'])).toBe('Did you mean "memory"?');
  expect(suggest('network', ['cpus', 'disk'])).toBe('Choose from: cpus, disk.');
  expect(messageOf(new AggregateError([new Error('refused')]))).toBe('refused');
});

it('shuffles by the seed alone, whatever the order before', () => {
  const letters = [...'abcdefgh'];
  expect(shuffled(letters.toReversed(), 1, String)).toEqual(shuffled(letters, 1, String));
  expect(shuffled(letters, 2, String)).not.toEqual(shuffled(letters, 1, String));
  expect(shuffled(letters, 1, String).sort()).toEqual(letters);
});

it('gives up on work at its deadline', async () => {
  expect(await withDeadline(Promise.resolve(1), 60_000, 'It')).toBe(1);
  await expect(withDeadline(new Promise(() => undefined), 1, 'It')).rejects.toThrow('It took more than 0.001 s');
});

describe('the cache', () => {
  afterEach(() => vi.unstubAllEnvs());
  const useCache = (dir = tempDir()) => (vi.stubEnv('TRIALBOX_CACHE', dir), dir);

  it('fills a folder once, and keeps nothing of a fill that fails', async () => {
    const cache = useCache();
    await expect(cachedFolder('kits', 'a', () => Promise.reject(new Error('offline')))).rejects.toThrow('offline');
    expect(readdirSync(path.join(cache, 'kits'))).toEqual([]);
    await cachedFolder('kits', 'a', async (dir) => void writeFiles(dir, { file: 'first' }));
    const dir = await cachedFolder('kits', 'a', () => Promise.reject(new Error('filled twice')));
    expect(readText(dir, 'file')).toBe('first');
  });

  it.each([
    [0o1777, 0o1777],
    [0o700, 0o711],
  ])('only makes its folder passable (%#), and keeps files private', async (before, after) => {
    const cache = useCache();
    chmodSync(cache, before);
    await storeResult('baselines', 'a', 'x');
    const [name] = readdirSync(path.join(cache, 'baselines'));
    expect([cache, path.join(cache, 'baselines', name)].map((file) => statSync(file).mode & 0o7777)).toEqual([
      after,
      0o600,
    ]);
  });
});
