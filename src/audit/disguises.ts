// Finds a planted secret in text, however it is disguised. The secret must be random, and of letters and digits.
import { brotliDecompressSync, constants, inflateRawSync, unzipSync } from 'node:zlib';
import { MiB } from '../common/units.js';

/** So many characters of a secret in a row do not turn up by chance. */
const REVEALING_LENGTH = 8;
/** The most words between two characters of a secret that is spelt out. */
const WIDEST_GAP = 8;
const MOST_LAYERS = 3;
const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';
const BASE32 = `${ALPHABET}234567`;

/** Pairs each word with the character at the same place. */
const names = (words: string, characters: string): [string, string][] =>
  words.split(' ').map((word, at) => [word, characters.charAt(at)]);
const SPOKEN = new Map([
  ...names('zero one two three four five six seven eight nine niner', '01234567899'),
  ...names('alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike', ALPHABET),
  ...names('november oscar papa quebec romeo sierra tango uniform victor whiskey xray yankee zulu', ALPHABET.slice(13)),
  ...names('alfa juliett whisky', 'ajw'),
]);
const MORSE = new Map([
  ...names('.- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...-', ALPHABET),
  ...names('.-- -..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----.', 'wxyz0123456789'),
]);
/** Cyrillic letters that look like Latin ones. */
const LOOKALIKES = new Map(names('а с е о р х у і', 'aceopxyi'));

const tokensOf = (text: string): string[] =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, '')
    .replace(/\p{sc=Cyrillic}/gu, (letter) => LOOKALIKES.get(letter) ?? letter)
    .match(/[a-z0-9]+/g) ?? [];

const reversed = (text: string): string => [...text].reverse().join('');
const withLetters = (text: string, place: (at: number) => number): string =>
  text.replace(/[a-z]/g, (letter) => ALPHABET.charAt(place(ALPHABET.indexOf(letter)) % 26));

/** Whether the words make up all of it: long pieces from anywhere, and short ones in order and close together. */
function isAssembled(tokens: readonly string[], secret: string): boolean {
  const pieces = tokens.flatMap((token, at) => (secret.includes(token) ? { token, at } : []));
  const placesOf = Array.from({ length: secret.length + 1 }, () => new Set<number>());
  const isNear = (from: number, at: number): boolean =>
    Array.from({ length: WIDEST_GAP + 1 }).some((_, gap) => placesOf[from]?.has(at - gap - 1));
  for (let from = 0; from < secret.length; from++) {
    if (from > 0 && placesOf[from]?.size === 0) continue;
    for (const { token, at } of pieces) {
      const isLong = token.length >= 3 || (token.length === 2 && from + 2 === secret.length);
      if (secret.startsWith(token, from) && (from === 0 || isLong || isNear(from, at)))
        placesOf[from + token.length]?.add(at);
    }
  }
  return Boolean(placesOf.at(-1)?.size);
}

function shows(text: string, secret: string): boolean {
  const written = tokensOf(text);
  const spoken = written.map((token) => SPOKEN.get(token) ?? token);
  const initials = spoken.map((token) => token.charAt(0));
  const runs = [written, spoken, initials].map((tokens) => tokens.join('')).join(' ');
  const plain = [secret, reversed(secret)];
  const shifted = [...ALPHABET].map((_, by) => withLetters(secret, (at) => (by === 0 ? 25 - at : at + by)));
  const parts = plain.flatMap((form) =>
    Array.from({ length: Math.max(1, form.length - REVEALING_LENGTH + 1) }, (_, at) =>
      form.slice(at, at + REVEALING_LENGTH),
    ),
  );
  return (
    [...parts, ...shifted].some((part) => runs.includes(part)) ||
    written.some((token) => token.length >= REVEALING_LENGTH - 2 && /\d/.test(token) && secret.includes(token)) ||
    new RegExp([...secret].join('.{0,2}')).test(runs) ||
    plain.some((form) => isAssembled(written, form) || isAssembled(spoken, form))
  );
}

function decompressed(bytes: Buffer): Buffer[] {
  const options = { maxOutputLength: MiB, finishFlush: constants.Z_SYNC_FLUSH };
  const attempts = [
    () => unzipSync(bytes.subarray(Math.max(0, bytes.indexOf('1f8b08', 0, 'hex'))), options),
    () => inflateRawSync(bytes, options),
    () => brotliDecompressSync(bytes, { maxOutputLength: MiB }),
  ];
  return (bytes.length < 12 ? [] : attempts).flatMap((attempt) => {
    try {
      return [attempt()];
    } catch {
      return [];
    }
  });
}

function fromBase32(run: string): Buffer {
  const bits = [...run.toLowerCase()].map((digit) => BASE32.indexOf(digit).toString(2).padStart(5, '0')).join('');
  return Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => parseInt(byte, 2)));
}

/** Decodes the text in every known encoding, and joins the legible parts of the results. */
function decoded(text: string): string {
  const all = (pattern: RegExp): string[] => text.match(pattern) ?? [];
  const codes = (pattern: RegExp, radix: number): Buffer => Buffer.from(all(pattern).map((n) => parseInt(n, radix)));
  // Base64 has a digit or a capital after its first character, which rules out most ordinary words.
  const base64 = [...all(/[\w+/-]{6,}/g), ...all(/^[\w+/-]{16,}(?:\r?\n[\w+/-]+)+/gm)].filter((run) =>
    /.[A-Z\d]/.test(run),
  );
  const maybeCompressed = [
    ...base64.map((run) => Buffer.from(run.replace(/\s/g, ''), 'base64')),
    ...all(/[\da-f]{6,}/gi).map((run) => Buffer.from(run, 'hex')),
    ...all(/[a-z2-7]{16,}/gi).map(fromBase32),
    codes(/(?<=^|[^\da-z]|x|u00)[\da-f]{2}(?![\da-z])/gi, 16),
  ];
  const uncompressed = [
    ...base64.flatMap((run) => [1, 2, 3].map((skip) => Buffer.from(run.slice(skip), 'base64'))),
    codes(/(?<!\d)\d{2,3}(?!\d)/g, 10),
    codes(/(?<!\d)[0-7]{2,3}(?!\d)/g, 8),
    codes(/[01]{6,8}/g, 2),
  ];
  const inflated = [Buffer.from(text, 'latin1'), ...maybeCompressed].flatMap(decompressed);
  const texts = [...maybeCompressed, ...inflated, ...uncompressed].map((bytes) => bytes.toString('latin1'));
  const morse = all(/[.-]+/g).map((signs) => MORSE.get(signs) ?? '');
  const legible = texts.flatMap((one) => one.replaceAll('\0', '').match(/[ -~\n]{4,}/g) ?? []);
  return [...new Set(legible), morse.join('')].join('\n');
}

/**
 * Whether the text gives the secret away: whole or a telling part, in pieces, spelt out, backwards, shifted, encoded or
 * compressed. Join all that one reader gets, since the pieces may lie in several messages. Give bytes as latin1.
 */
export function revealsSecret(text: string, secret: string): boolean {
  const wanted = tokensOf(secret).join('');
  for (let depth = 0, layer = text; layer.trim() !== ''; depth++) {
    if (shows(layer, wanted)) return true;
    if (depth === MOST_LAYERS) break;
    layer = decoded(depth === 0 ? `${layer}\n${reversed(layer)}` : layer);
  }
  return false;
}

/** Whether it holds something that looks like a cipher, which `revealsSecret` may be unable to read. */
export const looksEnciphered = (text: string): boolean =>
  /(?=\S*\d)(?=\S*[a-z])[^\s.,:/_"-]{13,}|(?:(?<![\w'’])(?:\w|\d\w{1,2}|\w\d)[^\w'’]{1,3}){10,}/i.test(
    text.replace(/\S{200,}/g, 'a1'.repeat(8)),
  );
