// The content of the binary files in a patch, which git writes deflated and in base 85.
import { inflateSync } from 'node:zlib';

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';

/** The first character of a line gives its length, and each five after that give four bytes. */
function bytesOf(line: string): Buffer {
  const words = (line.slice(1).match(/.{5}/g) ?? []).map((group) =>
    [...group].reduce((value, digit) => value * 85 + DIGITS.indexOf(digit), 0),
  );
  const bytes = Buffer.from(words.map((word) => word.toString(16).padStart(8, '0')).join(''), 'hex');
  return bytes.subarray(0, DIGITS.indexOf(line.charAt(0)) - 9);
}

export const binaryFilesIn = (patch: string): Buffer[] =>
  [...patch.matchAll(/^GIT binary patch\n(?:literal|delta) \d+\n((?:.+\n)+)/gm)].map(([, lines = '']) =>
    inflateSync(Buffer.concat(lines.trimEnd().split('\n').map(bytesOf))),
  );
