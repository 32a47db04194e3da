// Secrets with no shape of their own, which only the text before them gives away. Code uses the same names for
// variables, so the more a place looks like code, the more its value must look like a password.
import type { SecretSpan } from './token-shapes.js';

const KIND = 'password';
/** No value holds a quote, a backslash, an angle bracket or a control character, so JSON and XML stay valid. */
const NEVER = String.raw`\x00-\x1f"'\x60\\<>`;
/** Each value is judged by this much of its start, which keeps the search linear. */
const JUDGED = 48;
const LONGEST_VALUE = 4096;

const SECRET_WORD = [
  '(?:api|secret|access|private|auth|master|signing|encryption)[_-]?key',
  'pass(?:word|wd|phrase)|secret|token|credentials?|[_-](?:pass|pwd)',
  'authorization',
].join('|');
const QUOTE = String.raw`\\{0,3}["']`;
/** Such as `=`, `": `, a space after a flag, the `","` after one in a JSON list, or `: Bearer `. */
const GAP = `(?:${QUOTE})?(?: ?[=:] ?|, ?(?=${QUOTE}))| `;
const NAMED = new RegExp(
  String.raw`(${SECRET_WORD})(_(?!\w{0,20}?(?:${SECRET_WORD})\b)\w{1,20})?(${GAP})(${QUOTE})?((?:bearer|basic) )?(?=([^${NEVER} ]{1,${JUDGED}}))`,
  'gi',
);
/** A generated password may hold a slash, and so does the path after a port, a drive or a host's name. */
const WITH_SLASH = String.raw`(?<=://[\w-]{2,100}:)(?!\d*/)[a-z\d+][a-z\d+/=]{7,255}`;
const IN_URL = new RegExp(`://[^${NEVER} /:]{0,100}:([^${NEVER} /]{1,256}|${WITH_SLASH})@(?!sha256:)`, 'gi');

const sticky = (stops: string): RegExp => new RegExp(`[^${NEVER}${stops}]{1,${LONGEST_VALUE}}`, 'y');
const [UP_TO_QUOTE, UP_TO_SPACE, UP_TO_SEPARATOR] = [sticky(''), sticky(' '), sticky(' &;,')];
const CLOSERS = ';,.:)]}';

/** Text that is no secret: it refers to a value elsewhere, or is the rest of some other syntax. */
const PLACEHOLDER = /^(?:[$%{[(*=,:;)\]}?-]|\.\.|(?:true|false|null|none|nil|undefined|(?:\w+-)?placeholder)\b)/i;
const EXPRESSION = /^[\w.]+[([]|^(?:os|process|self|this|env|args|config|settings)\./;
const WORD_ABOUT_A_FLAG = /^(?:option|argument|parameter|string|instead|switch|should|requires?)s?\b/;
/** Such as `Uint8Array`, `tokens2` or `auth0.token`. */
const NAME_IN_CODE = /^(?:[a-z_]+\d{1,3}[a-z_]+|[a-z_]\w{0,30}(?:\??\.[a-z_]\w{0,30})+)$|token|secret|password/i;

const looksRandom = (value: string): boolean => value.length >= 8 && /\d/.test(value) && /[a-z]/i.test(value);

function withoutClosers(value: string): string {
  let end = value.length;
  while (end > 0 && CLOSERS.includes(value.charAt(end - 1))) end--;
  return value.slice(0, end);
}

/** The pattern of the whole value, if what follows this name is a secret. */
function extentOf(match: RegExpExecArray, text: string): RegExp | null {
  const [, word = '', suffix = '', gap = '', quote, scheme, start = ''] = match;
  if (PLACEHOLDER.test(start)) return null;
  const isFlag = suffix === '' && /--[\w-]*$/.test(text.slice(Math.max(0, match.index - 40), match.index + 1));
  const isVariable = /^[A-Z_\d]+$/.test(word + suffix);
  const isAssigned = /[=:]/.test(gap);
  if (!isAssigned && !isFlag) return null;
  if (quote === undefined && (EXPRESSION.test(start) || gap.includes('"'))) return null;
  if (scheme !== undefined) return looksRandom(start) || start.length >= 16 ? UP_TO_SPACE : null;

  // A flag, or a variable as a shell sets it, leaves no doubt.
  if (isFlag ? !gap.includes(':') : isVariable && suffix === '' && gap === '=') {
    const isProse = gap === ' ' && quote === undefined && (start.length < 6 || WORD_ABOUT_A_FLAG.test(start));
    const isCount = /^token$/i.test(word) && /^\d{1,7}\b/.test(start) && !looksRandom(start);
    return isProse || isCount ? null : quote === undefined ? UP_TO_SPACE : UP_TO_QUOTE;
  }
  // So does such a variable in a listing or a compose file, unless it only spells its own name.
  const isListed = isVariable && suffix === '' && word !== 'TOKEN' && (quote !== undefined || gap === ': ');
  if (isListed && start.length >= 6 && !WORD_ABOUT_A_FLAG.test(start) && !/pass|secret|key|[,;]$/i.test(start))
    return quote === undefined ? UP_TO_SPACE : UP_TO_QUOTE;
  const value = withoutClosers(start.split(/[&;,]/, 1).join(''));
  if ((suffix !== '' && !isVariable) || !looksRandom(value) || /^[/~.]|:\/\/|^\^?\d+\.\d/.test(value)) return null;
  return quote !== undefined ? UP_TO_QUOTE : NAME_IN_CODE.test(value) ? null : UP_TO_SEPARATOR;
}

/** The spans come in no particular order. */
export function findPasswords(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  NAMED.lastIndex = 0;
  for (let match; (match = NAMED.exec(text));) {
    const [extent, start] = [extentOf(match, text), NAMED.lastIndex];
    if (extent === null) continue;
    extent.lastIndex = start;
    const whole = extent.exec(text)?.[0] ?? '';
    const { length } =
      extent === UP_TO_QUOTE && /["'\\]/.test(text.charAt(extent.lastIndex)) ? whole : withoutClosers(whole);
    if (length > 0) spans.push({ kind: KIND, start, end: start + length });
    NAMED.lastIndex = start + whole.length;
  }
  for (const { index, 0: whole, 1: password = '' } of text.includes('://') ? text.matchAll(IN_URL) : []) {
    const end = index + whole.length - 1;
    // After a port, an "@" belongs to the query.
    if (!/^(?:\$[{(A-Za-z_]|%[s(]|[{[*]|\d+[?#,;])/.test(password))
      spans.push({ kind: KIND, start: end - password.length, end });
  }
  return spans;
}
