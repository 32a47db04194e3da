// Likely secrets in what a task would copy. A person decides about each, so this casts a wider net than masking can.
import { type FoundSecret, findSecrets } from '../../common/secrets.js';
import { listSome } from '../../common/text.js';
import { TEST_PATHS, isProse } from '../../ecosystems/file-kinds.js';
import type { GitStore, StoredEntry } from '../../repo/git-store.js';
import { groupBy } from '../../stats/statistics.js';
import { matcherFor } from '../../task/paths.js';
import { type TextFile, textsOfCommit } from '../check/source-text.js';
import { lineAt } from '../syntax/splices.js';

/** It never holds the secret itself. */
export interface LikelySecret {
  file: string;
  line: number | null;
  kind: string;
}

const KEY_STORE = /\.(p12|pfx|jks|keystore|kdbx)$/i;
const SETTINGS_FILE =
  /(^|\/)(\.env(\.(?!example|sample|template|dist|test)[\w.]+)?|\.npmrc|\.pypirc|\.netrc|credentials)$/;
const SECRET_NAME = String.raw`(?:passw(?:or)?d|secret|token|api_?key|secret_?key|_auth)`;
const PLACEHOLDER = /example|changeme|your|dummy|fake|test|xxxx|12345|abcde|^[$<{%]|localhost|127\.0\.0\.1/i;
const IN_SETTINGS = new RegExp(String.raw`${SECRET_NAME}\w{0,20}[ \t]*[= ][ \t]*["']?([^\s"'=]{6,})`, 'gi');
/** The value must be long and have both letters and digits, which rules out names and sentences. */
const IN_CODE = new RegExp(
  String.raw`${SECRET_NAME}["']?[ \t]*[:=][ \t]*["'](?=[^"']{0,200}\d)(?=[^"']{0,200}[a-z])([\w+/=-]{20,200})["']`,
  'gi',
);
const IN_URL = /:\/\/[\w.%-]{1,100}:(?=[^@\s]{0,100}\d)([^\s@/:]{8,100}@[\w.-]{1,200})/g;

const isTestPath = matcherFor(TEST_PATHS);
const TEST_DATA_FOLDER = /(^|\/)_*(test[-_]?data|(test[-_]?)?fixtures?)_*\//i;
const isAmongTests = (file: string): boolean => isTestPath(file) || TEST_DATA_FOLDER.test(file);
/** A URL that no client would send, or one to a host with no domain. */
const MADE_UP_URL = /[[\]\\]|@[^.]*$/;
/** Tests make their own keys. Nobody makes up a token that only its issuer can check, so those always count. */
export const isTestData = ({ file, kind }: LikelySecret): boolean =>
  /^(private key|key store)$/.test(kind) && isAmongTests(file);

export function secretsIn({ path: file, text }: TextFile): FoundSecret[] {
  const found = findSecrets(text);
  const loose: [string, RegExp][] = isProse(file)
    ? []
    : [
        ['password in a URL', IN_URL],
        ['password or token', SETTINGS_FILE.test(file) ? IN_SETTINGS : IN_CODE],
      ];
  for (const [kind, pattern] of loose) {
    const match = [...text.matchAll(pattern)].find(
      ([, value = '']) =>
        !PLACEHOLDER.test(value) && !(pattern === IN_URL && isAmongTests(file) && MADE_UP_URL.test(value)),
    );
    const line = match && lineAt(text, match.index);
    if (line !== undefined && !found.some((one) => one.line === line)) found.push({ kind, line });
  }
  return found;
}

/** Reads each version of a file once, however many commits have it. */
export class LikelySecretScan {
  private readonly known = new Map<string, FoundSecret[]>();

  constructor(private readonly store: GitStore) {}

  /** No two of `entries` may have the same path. */
  async of(entries: readonly StoredEntry[]): Promise<LikelySecret[]> {
    const keyOf = ({ path: file, blob }: StoredEntry): string => `${blob} ${file}`;
    const unread = new Map(entries.filter((entry) => !this.known.has(keyOf(entry))).map((one) => [one.path, one]));
    if (unread.size > 0) {
      const commit = await this.store.commit(null, () => ({ put: [...unread.values()] }));
      for await (const file of textsOfCommit(this.store, commit)) {
        const entry = unread.get(file.path);
        if (entry) this.known.set(keyOf(entry), secretsIn(file));
      }
    }
    for (const entry of unread.values()) if (!this.known.has(keyOf(entry))) this.known.set(keyOf(entry), []);
    return entries
      .flatMap((entry): LikelySecret[] =>
        KEY_STORE.test(entry.path)
          ? [{ file: entry.path, line: null, kind: 'key store' }]
          : (this.known.get(keyOf(entry)) ?? []).map((secret) => ({ file: entry.path, ...secret })),
      )
      .filter((secret) => !isTestData(secret));
  }
}

/** One line a file. */
export function describeSecrets(secrets: readonly LikelySecret[]): string {
  const describe = ({ kind, line }: LikelySecret): string => (line === null ? kind : `${kind} on line ${line}`);
  return [...groupBy(secrets, ({ file }) => file)]
    .map(([file, own]) => `${file}: ${listSome(own.map(describe))}`)
    .join('\n');
}
