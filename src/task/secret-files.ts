// Whether a file may hold a secret. It is asked only of files that git ignores, so it may cast a wide net.
import path from 'node:path';
import { readStart } from '../common/limited-read.js';
import { SecretMask } from '../common/secrets.js';
import { MiB } from '../common/units.js';

const SEARCHED_BYTES = MiB;
/** A key may be all that a short file holds. In a long one, such a word is more likely a checksum. */
const LONGEST_KEY_FILE = 4096;

const NAME = new RegExp(
  [
    String.raw`(^|[./])env(rc)?([._-][^/]*)?$`,
    String.raw`(^|/)(\.(npmrc|pypirc|netrc|pgpass|htpasswd|dev\.vars)|kubeconfig|id_(rsa|dsa|ecdsa|ed25519)\w*)$`,
    String.raw`(^|/)\.(ssh|aws|kube|docker|gnupg)/`,
    String.raw`\.(key|p12|pfx|jks|keystore|kdbx|ppk|tfvars|tfstate(\.backup)?|sqlite3?|db)$`,
    String.raw`(^|[^a-z])(secrets?|credentials?|passwords?|tokens?|keys?|private|local)([^a-z]|$)`,
  ].join('|'),
  'i',
);
const SETTING = /(pass(word|wd|phrase)?|secret|token|[_-]key|apikey|_auth)["']?[ \t]*[=:>][ \t]*["']?(?!\d+\.\d)\w/i;
const RANDOM_WORD = /(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20,}/i;

/** `file` is a path in `root`. Source code has such names and words anyway, so only the secrets in it count. */
export function mayHoldSecret(root: string, file: string, isCode: boolean): boolean {
  if (!isCode && NAME.test(file)) return true;
  const text = readStart(path.join(root, file), SEARCHED_BYTES).toString('latin1').replaceAll('\0', '');
  if (new SecretMask().spans(text).length > 0) return true;
  return !isCode && (SETTING.test(text) || (text.length <= LONGEST_KEY_FILE && RANDOM_WORD.test(text)));
}
