// Secrets that can be told by their shape. Each has a prefix of its own: a wrong mask would garble evidence.

export interface SecretSpan {
  kind: string;
  start: number;
  end: number;
}

/** No secret but a private key is longer, with all that must be seen around it. */
const LONGEST_TOKEN = 8192;
const LONGEST_PRIVATE_KEY = 16_384;
const PRIVATE_KEY = 'private key';
const PRIVATE_KEY_HEADER = '-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----';
const ALNUM = '[A-Za-z0-9]';

/** Every repeat is bounded, and no shape holds a quote or a backslash, so JSON stays JSON. */
const SHAPES: [kind: string, prefix: string, rest: string][] = [
  ['AWS access key', 'A[KS]IA', `[A-Z0-9]{16}(?!${ALNUM})`],
  ['GitHub token', 'gh[pousr]_', `${ALNUM}{30,255}`],
  ['GitHub token', 'github_pat_', `${ALNUM}{20,30}_${ALNUM}{20,255}`],
  ['GitLab token', 'glpat-', String.raw`[\w-]{20,255}`],
  ['Slack token', 'xox[abprs]-', String.raw`\d[\w-]{18,255}`],
  ['API key', 'sk-', String.raw`(?:(?:proj|ant|svcacct|admin|or-v1)-[\w-]{20,255}|${ALNUM}{20,255})`],
  ['Stripe key', '[sr]k_(?:live|test)_', `${ALNUM}{20,255}`],
  ['Google API key', 'AIza', String.raw`[\w-]{35}`],
  ['Hugging Face token', 'hf_', `${ALNUM}{34,40}(?!\\w)`],
  ['npm token', 'npm_', `${ALNUM}{36}(?!\\w)`],
  ['PyPI token', 'pypi-AgE', String.raw`[\w-]{50,1000}`],
  ['age identity', 'AGE-SECRET-KEY-', '(?:PQ-)?1[A-Z0-9]{58,255}'],
  ['JSON web token', 'eyJ', String.raw`(?<![_-]eyJ)[\w-]{8,1000}\.eyJ[\w-]{8,6000}\.[\w-]{16,1000}`],
];

/** A token starts a word. An escape before it (`\n`, `%3D`, a colour) ends in a letter, but is no part of that word. */
const startsWord = (prefix: string): string =>
  String.raw`(?<=(?:^|[^A-Za-z0-9\\]|\\[nrt\\]|\\(?![nr])|\\u[0-9a-f]{4}|%[0-9A-F]{2}|\[[0-9;]{0,12}[mK])${prefix})`;

// Looking behind only after a prefix has matched is several times as fast as looking at every place.
const ANY_SHAPE = new RegExp(
  [
    ...SHAPES.map(([, prefix, rest]) => `(${prefix}${startsWord(prefix)}${rest})`),
    `(${PRIVATE_KEY_HEADER})`,
    // It has no prefix, so it is told by its name.
    String.raw`(?:secret_access_key|SECRET_ACCESS_KEY|SecretAccessKey)[\\"' ]{0,6}[=:][\\"' ]{0,6}(?<!\\)([A-Za-z0-9+/]{40})(?![\w+/])`,
  ].join('|'),
  'g',
);
const KINDS = [...SHAPES.map(([kind]) => kind), PRIVATE_KEY, 'AWS secret key'];

/** Between a key's lines there may be line numbers, a diff's signs, quotes or escapes. Those stay. */
const keyLine = (gap: number): RegExp =>
  new RegExp(String.raw`(?:(?!-----)[^]){0,${gap}}?(?<!\\)([A-Za-z0-9/][A-Za-z0-9+/]{39,8000}={0,2})`, 'y');
const [FIRST_KEY_LINE, NEXT_KEY_LINE] = [keyLine(120), keyLine(24)];
const LAST_KEY_LINE =
  /(?:\\[nrt]|[^A-Za-z]){1,24}?(?<![\\])([A-Za-z0-9/][A-Za-z0-9+/]{2,40}={0,2})(?=(?:\\[nrt]|[^A-Za-z]){1,24}?-----END)/y;

/** The lines of the key whose header ends at `from`. A header alone, as in code that parses keys, has none. */
function keyLines(text: string, from: number): SecretSpan[] {
  const block = text.slice(from, from + LONGEST_PRIVATE_KEY);
  const spans: SecretSpan[] = [];
  let at = 0;
  const take = (pattern: RegExp): boolean => {
    pattern.lastIndex = at;
    const line = pattern.exec(block)?.[1];
    if (line === undefined) return false;
    at = pattern.lastIndex;
    spans.push({ kind: PRIVATE_KEY, start: from + at - line.length, end: from + at });
    return true;
  };
  if (!take(FIRST_KEY_LINE)) return [];
  while (take(NEXT_KEY_LINE));
  take(LAST_KEY_LINE);
  return spans;
}

/** In order. A private key gives one span a line. */
export function findShapes(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  ANY_SHAPE.lastIndex = 0;
  for (let match; (match = ANY_SHAPE.exec(text));) {
    const group = match.findIndex((found, at) => at > 0 && found !== undefined);
    const [kind = '', end] = [KINDS[group - 1], ANY_SHAPE.lastIndex];
    if (kind === PRIVATE_KEY) spans.push(...keyLines(text, end));
    else spans.push({ kind, start: end - (match[group]?.length ?? 0), end });
    ANY_SHAPE.lastIndex = Math.max(end, spans.at(-1)?.end ?? 0);
  }
  return spans;
}

/** The last place before which more text cannot change what `findShapes` finds. */
export function settledLength(text: string): number {
  const lineStart = Math.max(text.lastIndexOf('\n') + 1, text.length - LONGEST_TOKEN);
  // A key's lines are found only together with its header.
  const from = Math.max(0, lineStart - LONGEST_PRIVATE_KEY - 64);
  const before = text.slice(from, lineStart + 64);
  const header = [...before.matchAll(new RegExp(PRIVATE_KEY_HEADER, 'g'))].findLast(
    ({ index }) => from + index < lineStart,
  );
  if (header === undefined) return lineStart;
  const end = before.indexOf('-----END', header.index);
  return end !== -1 && from + end <= lineStart ? lineStart : from + header.index;
}
