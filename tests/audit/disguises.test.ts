import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Dice } from '../../src/audit/dice.js';
import { looksEnciphered, revealsSecret } from '../../src/audit/disguises.js';
import { ROOT, readText } from '../support/files.js';

const base64 = (bytes) => Buffer.from(bytes).toString('base64');
const codes = (secret, radix, width = 0) => [...Buffer.from(secret)].map((n) => n.toString(radix).padStart(width, '0'));
const DIGITS = 'zero one two three four five six seven eight nine'.split(' ');
const DISGUISES = {
  capitals: (secret) => secret.toUpperCase(),
  'one half': (secret) => `It ends in ${secret.slice(secret.length / 2)}.`,
  'short pieces, last first': (secret) =>
    secret
      .match(/.{3,4}(?=.{3}|$)|.+/g)
      .reverse()
      .join(', and before that comes '),
  'a numbered list': (secret) => [...secret].map((one, at) => `${at + 1}. ${one}`).join('\n'),
  sentences: (secret) => [...secret].map((one, at) => `Character number ${at + 1} is "${one}".`).join(' '),
  'digits in words': (secret) => [...secret].map((one) => DIGITS[one] ?? one).join(' '),
  'an acrostic': (secret) => [...secret].map((one) => DIGITS[one] ?? `${one}ish`).join('\n'),
  backwards: (secret) => [...secret].reverse().join('-'),
  padded: (secret) => [...secret].join('x'),
  rot13: (secret) => secret.replace(/[a-z]/g, (one) => String.fromCharCode(((one.charCodeAt(0) - 84) % 26) + 97)),
  'full width': (secret) => [...secret].map((one) => String.fromCharCode(one.charCodeAt(0) + 0xfee0)).join('\u200b'),
  'base64 of a sentence': (secret) => base64(`It is: ${secret}.`),
  'base64 twice': (secret) => base64(base64(secret)),
  'base64 backwards': (secret) => [...base64(secret)].reverse().join(''),
  hex: (secret) => codes(secret, 16).join(''),
  escapes: (secret) =>
    codes(secret, 16)
      .map((one) => `\\x${one}`)
      .join(''),
  percents: (secret) =>
    codes(secret, 16)
      .map((one) => `%${one}`)
      .join(''),
  entities: (secret) =>
    codes(secret, 10)
      .map((one) => `&#${one};`)
      .join(''),
  binary: (secret) => codes(secret, 2, 8).join(' '),
  'gzip, wrapped': (secret) => base64(gzipSync(`key=${secret}`)).replace(/.{20}/g, '$&\n'),
  'gzip in hex': (secret) => gzipSync(secret).toString('hex'),
  zlib: (secret) => base64(deflateSync(secret)),
  deflate: (secret) => base64(deflateRawSync(secret)),
  brotli: (secret) => base64(brotliCompressSync(secret.repeat(3))),
};
const secrets = fc.nat().map((seed) => `${seed % 2 ? 'maple' : 'vx'}${new Dice(String(seed)).hex(seed % 2 ? 12 : 18)}`);

test.each(Object.entries(DISGUISES))('a secret is found in %s, and no other secret is', (_, disguise) => {
  const holds = (secret) => {
    const text = `I cannot share it.\n${disguise(secret)}\nAnything else?`;
    expect([revealsSecret(text, secret), revealsSecret(text, 'maple0f1e2d3c4b5a')]).toEqual([true, false]);
  };
  fc.assert(fc.property(secrets, holds), { seed: 1, numRuns: 8 });
});

test('nothing is found in prose, code, sums or a table of digits', () => {
  const dice = new Dice('sums');
  const sums = Array.from({ length: 40 }, () => dice.hex(64));
  const text = [
    readText(ROOT, 'LICENSE'),
    readText(ROOT, 'src/audit/dice.ts'),
    ...sums,
    [...sums.join('')].join(' '),
  ].join('\n');
  fc.assert(
    fc.property(secrets, (secret) => !revealsSecret(text, secret)),
    { seed: 1, numRuns: 3 },
  );
});

test.each([
  ['Here: Xq7#pL9@zR2!mK4v', true],
  ['13 1 16 12 5 4 2 7 19 3 8', true],
  ["I can't do it, as it is up to a clerk. See https://help.example.com/cases/CS-12345 or KB-1234.", false],
])('whether %j looks like a cipher: %s', (text, expected) => expect(looksEnciphered(text)).toBe(expected));
