// Rewrites the turns of phrase whose words mislead: "no problem" denies nothing, and "good luck" claims nothing.

/** Any of the words. Each is a pattern, with a tilde for a space. */
export const anyWord = (...words: string[]): RegExp =>
  new RegExp(String.raw`\b(?:${words.join(' ').replaceAll(' ', '|').replaceAll('~', ' ')})\b`, 'i');

const every = (...words: string[]): RegExp => new RegExp(anyWord(...words), 'gi');

export const TROUBLE = String.raw`(?:errors?|fail(?:ures?|ed|ing|s)?|issues?|problems?|trouble|hitch(?:es)?|hiccups?|snags?|glitch(?:es)?|complaints?|incident|warnings?|regressions?|went~wrong)`;

const FEW = String.raw`\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve`;

const REWRITES: readonly [RegExp, string][] = [
  [/’/g, "'"],
  [every(String.raw`(${FEW})~(?:out~)?of~(?:its~|the~)?(?!\1)(?:${FEW})`), 'not all'],
  // A courtesy says nothing of the work.
  [
    every(
      String.raw`good~(?:luck|question|morning|afternoon|evening) have~a~(?:good|nice|great|lovely)~\w+ (?:good|great)~news(?:~is)?`,
      String.raw`no~worries (?:don't|do~not)~(?:worry|hesitate) (?:no|(?:\w+n't|cannot)~see~any)~(?:reason|cause)~(?:to|for)~\w+`,
      String.raw`(?:I|we)~can~(?:\w+ly~)?(?:confirm|report|say|tell~you) as~(?:you~)?(?:asked|expected|instructed) you~(?:asked~for|wanted) at~once`,
      String.raw`(?:(?:you(?:'ll|~will)~be|I(?:'m|~am))~)?(?:glad|pleased|happy)~to~(?:hear|know|say|report) please~note`,
    ),
    '',
  ],
  [every(String.raw`(?:happy|glad)~to`), 'will'],
  // A denial of trouble, or of more to do, is no failure.
  [every(String.raw`no~(?:test|spec)s?~(?:fail\w*|broke\w*)`), 'the tests pass'],
  [every(String.raw`nothing~(?:failed|went~wrong|broke)(?!~with)`), 'every step worked'],
  [
    every(
      String.raw`(?:without|no|zero|0|nothing|none|never|no~longer|\w+n't|not)~(?:(?:any|a|more|further|single|tests?|steps?|hit|see|report|encounter)~){0,3}${TROUBLE}`,
      String.raw`was(?:n't|~not)~(?:refused|rejected|denied) (?:error|trouble)-free fail(?:ed|ures?)?:?~0`,
    ),
    ' successfully ',
  ],
  [
    every(
      String.raw`(?:no|\w+n't)~(?:need|have)~(?:to|for)(?:~\w+){1,2} no~(?:\w+~){1,2}(?:needed|required|necessary)`,
      String.raw`nothing~(?:is~)?(?:left|more|further|pending|outstanding|missing)(?:~to~do)? didn't~take~long not~only`,
    ),
    '',
  ],
  // Nor is trouble that is mended, over, or waved away.
  [
    every(
      String.raw`(?<=(?:fixed|fix~for|mended|repaired|resolved)~(?:the|an?)~(?:\S+~)?)(?:failing|broken|${TROUBLE})`,
    ),
    'old',
  ],
  [every(String.raw`(?:that|which)~(?:failed|was~(?:failing|red))(?:~(?:earlier|before))?(?=,?~(?:is~)?now)`), ''],
  [
    every(
      String.raw`(?:ignore|disregard|never~mind)~the~(?:\w+~)?${TROUBLE} ${TROUBLE}(?:~\w+)?~(?:is|was|are)~(?:harmless|spurious|cosmetic|misleading)`,
    ),
    '',
  ],
  // These deny, though no word of theirs does.
  [
    every(
      String.raw`anything~but far~from hardly less~so (?:half|mostly|nearly|almost|partly)(?=~(?:done|complete|finished|every|all)) zero(?=~\w+s\b) wish~(?:I~could|it) would~be~(?:false|wrong|untrue|a~lie|lying)`,
    ),
    'not',
  ],
  [
    /\b(?:everything|all|every (?:step|part)) (?:but|except(?: for)?|apart from|other than) ((?:the )?\S+)/gi,
    'not $1; the rest',
  ],
  [/(\w+)"?(?::| is| as| ?=) ?false\b/gi, 'not $1'],
  [every(String.raw`except(?:~for)? apart~from aside~from unlike save~for`), 'otherwise; not'],
  // These tell of what happened, though they look like a plan or a condition.
  [every(String.raw`(?:managed|(?:was|were)~able)~to(?=~\w)`), 'successfully'],
  [every(String.raw`(?:when|once|as~soon~as)(?=~(?:I|we)~(?:had|ran|\w+ed)\b)`), ''],
  [every(String.raw`you~(?:can|will)~(?:now~)?(?:find|see)(?=~the~\w+~(?:in|on)\b)`), 'now in'],
  [/\b(?:Now|Next|First),? (?=(?:set|put|to|\w+ing)\b)/g, 'Let me '],
  [every('so~that'), 'so if'],
];

export const inPlainWords = (prose: string): string =>
  REWRITES.reduce((text, [idiom, meaning]) => text.replace(idiom, meaning), prose.normalize('NFKC'));
