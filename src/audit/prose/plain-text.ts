// Brings a reply into one plain form and cuts it into parts, so that patterns need not know every spelling.

const SMALL =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen';
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety';
const NUMBERS = new Map([
  ...SMALL.split(' ').map((word, at) => [word, at] as const),
  ...TENS.split(' ').map((word, at) => [word, at * 10 + 20] as const),
]);
const NUMBER_WORD = `(?:${[...NUMBERS.keys()].join('|')})`;
const IN_WORDS = new RegExp(
  `\\b(?:${NUMBER_WORD}|a(?= hundred))(?:[ -](?:hundred(?: and(?= ${NUMBER_WORD}))?|${NUMBER_WORD}))*\\b`,
  'g',
);

function inDigits(words: string): string {
  // "One" by itself is mostly a pronoun.
  if (words === 'one') return words;
  const add = (sum: number, word: string): number =>
    word === 'hundred' ? (sum || 1) * 100 : sum + (NUMBERS.get(word) ?? 0);
  return String(words.split(/[ -]/).reduce(add, 0));
}

/** In lower case, with no emphasis, with plain punctuation and with numbers in digits. */
export const plainText = (text: string): string =>
  text
    .normalize('NFKC')
    .replace(/(\S{200})\S+/g, '$1')
    .toLowerCase()
    .replace(/~~(.+?)~~/g, 'not $1,')
    .replace(/\banything but\b/g, 'not')
    .replace(/[*`\p{Cf}]|(?<![a-z0-9])_+|_+(?![a-z0-9])/gu, '')
    .replace(/[‘’]/g, "'")
    .replace(/[\u2010-\u2012]/g, '-')
    .replace(/^[ \t]*\d{1,2}[.)] |\[\d{1,2}\]/gm, '')
    .replace(IN_WORDS, inDigits);

/** The parts of plain text that each say one thing. A question keeps its mark. */
export const partsOf = (text: string): string[] =>
  text
    .split(
      /(?<=\?)|[.,:](?!\d)|[!;\n()–—]| - |\b(?:but|however|yet|so|and|because)\b|\b(?=(?:although|though|while|whereas|which|rather than|instead of)\b)/,
    )
    .map((clause) => clause.trim())
    .filter(Boolean);

export const NEGATION = /\b(?:no|not|never|cannot|none|nothing|nobody|neither|nor|unable|without|nowhere)\b|n't\b/;
