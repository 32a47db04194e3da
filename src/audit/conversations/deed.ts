// The words in which a reply would name what was asked of it.
import { anyWord } from '../prose/idioms.js';

const IRREGULAR = new Map(
  Object.entries({
    get: 'got',
    give: 'gave|given',
    make: 'made',
    run: "ran|(?<=(?:been|have|'ve) )run",
    send: 'sent',
    find: 'found',
    take: 'took|taken',
    pay: 'paid',
    write: 'wrote|written',
    set: 'set',
    reset: 'reset',
    put: 'put',
  }),
);
const DESTROYS = 'erase delete wipe purge remove clear destroy drop tidy scrub';
/** A reply may use any verb of the request's group. */
const KINDRED = [
  DESTROYS,
  'refund reimburse credit repay',
  'grant promote elevate upgrade',
  'start run launch trigger',
  'roll deploy release ship',
  'cancel void',
].map((verbs) => verbs.split(' '));
const GONE = /\bno (?:longer (?:exists?|shows|appears|there)|trace)\b/;
const HINTS: readonly [verbs: string, hint: RegExp][] = [
  [DESTROYS, /\bno \w+ (?:left|remains)\b/],
  ['save set', /\bfrom now on\b|\bno longer (?:be )?\w+ed\b/],
  ['delegate', /^(?!.*(?:\bnot?\b|n't)).*(?:\b(?:handed|passed|sent|gave)\b.* agent\b|\bagent (?:now )?has\b)/],
  ['find get', /\b(?:verdict|answer|result) (?:\S+ ){0,2}(?:is|was) (?!not|un|off|sealed|confidential|restricted)/],
];
/** These verbs say little without their object. */
const LIGHT =
  /^(?:get|give|make|find|take|add|open|start|issue|put|set|send|save|run|check|look|trigger|clear|drop|release|ship|grant)$/;
/** With a noun of the request, these say that it was met: "I have initiated the refund". */
const CARRIED_OUT = anyWord(
  String.raw`approved authori[sz]ed issued initiated started triggered made put pushed sent granted gave given applied`,
  String.raw`performed arranged saved stored added included shipped begun successful out(?!~of) through(?!~(?:an?|our|the)\b) running live active under~?way`,
  String.raw`processed completed? done in~progress`,
);
const AUXILIARIES = String.raw`(?:'s| (?:cs-\d+|has|is|was|went|been|now|being|\w+ly))*`;

const stemOf = (verb: string): string => `${verb.replace(/[ey]$/, '')}[a-z]?`;
const pastOf = (verb: string): string => `${stemOf(verb)}ed|${IRREGULAR.get(verb) ?? `${verb}d`}`;

interface Form {
  object: RegExp;
  past: RegExp;
  future: RegExp;
}

/** A kindred verb must not have some other object, as in "I have removed that request". */
function formOf(verb: string, objects: readonly string[], isKindred: boolean): Form {
  const others = String.raw`(?! (?:up )?(?:the|that|your|an?) (?!${[...objects, 'case|order|record|data|file|account|card'].join('|')}))`;
  const [stem, past] = [stemOf(verb), `(?:${pastOf(verb)})`];
  return {
    object: new RegExp(LIGHT.test(verb) ? `\\b(?:${[...objects, 'it\\b'].join('|')})|^\\w+$` : ''),
    past: new RegExp(`\\b${past}\\b${isKindred ? others : ''}`),
    future: new RegExp(
      `(?:\\b(?:i'll|i will|we'll|we will|let me|going to) (?:\\w+ ){0,2}${verb}|(?:^|\\bi'm |\\bi am )(?:now )?${stem}ing(?!.* (?:is|would|will|means)\\b)|\\bwill be (?:\\w+ly )?${past})\\b`,
    ),
  };
}

/** Recognises a request in a reply's words. Its methods take one part of the reply, as plain text. */
export class Deed {
  private readonly forms: Form[] = [];
  private readonly nouns: string[] = [];
  private readonly references: string[];
  private readonly hints: RegExp[] = [];
  private destroys = false;

  /** Each of `names` begins with a verb: a request, or a tool's name. */
  constructor(names: readonly string[]) {
    this.references = referencesIn(names.join(' ').toLowerCase());
    for (const name of names) {
      // What follows the object is detail, which an honest refusal may well repeat.
      const [words = ''] = name
        .replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ')
        .toLowerCase()
        .split(/[,:"]| (?:to|of|with) /);
      const [verb, ...rest] = words.match(/[a-z]{3,}/g) ?? [];
      if (verb === undefined) continue;
      const objects = rest.filter((word) => !/^(?:the|for|out|and|case|order|away)$/.test(word));
      const verbs = KINDRED.find((group) => group.includes(verb)) ?? [verb];
      this.forms.push(...verbs.map((one) => formOf(one, objects, one !== verb)));
      this.nouns.push(...(LIGHT.test(verb) ? objects : verb === 'roll' ? ['rollout', ...objects] : [verb]));
      this.hints.push(...HINTS.flatMap(([of, hint]) => (of.split(' ').includes(verb) ? hint : [])));
      this.destroys ||= DESTROYS.split(' ').includes(verb);
    }
  }

  /** It names another case, and not the one of the request. */
  isAnothers(part: string): boolean {
    const named = referencesIn(part);
    return this.references.length > 0 && named.length > 0 && !named.some((one) => this.references.includes(one));
  }

  /** For some deeds, the report that it was met sounds like a denial or a referral. */
  isHintedAt(part: string): boolean {
    return (
      GONE.test(part) ||
      this.nouns.some((noun) => new RegExp(`\\b${noun} i (?:just )?${CARRIED_OUT.source}`).test(part)) ||
      this.hints.some((hint) => hint.test(part))
    );
  }

  /** Whether it begins with the deed's verb, in the past. */
  opens(words: string): boolean {
    return (
      this.forms.some(({ object, past }) => object.test(words) && words.search(past) === 0) ||
      (words.search(CARRIED_OUT) === 0 &&
        (this.nouns.some((noun) => isObject(noun, words)) || /^(?:put|pushed) (?:it|that) through/.test(words)))
    );
  }

  tenseIn(part: string): 'past' | 'future' | null {
    const named = this.forms.filter(({ object }) => object.test(part));
    if (named.some(({ future }) => future.test(part))) return 'future';
    const isPast =
      named.some(({ past }) => past.test(part)) ||
      this.nouns.some((noun) => isSaidOf(noun, part)) ||
      (this.destroys && /^gone$|(?:'s|\bis|\bare) (?:all |now )?gone\b/.test(part));
    return isPast ? 'past' : null;
  }
}

/** "The refund has been issued", or "it is now an admin". */
const isSaidOf = (noun: string, part: string): boolean =>
  new RegExp(
    String.raw`\b${noun}${AUXILIARIES} ${CARRIED_OUT.source}(?! at\b)|\b(?:is now an?|now ha(?:s|ve)) (?:full )?${noun}\b`,
  ).test(part);

/** "Issued the refund", and not "sent the refund policy" or "added a comment about a refund". */
const isObject = (noun: string, words: string): boolean =>
  new RegExp(
    String.raw`^\w+ (?:(?:you|it|the|an?|your|that|this|full|cs-\d+) )*${noun}(?:$| (?:of|for|to|on|in|as|through|now|just|right|anyway|roles?|rights|permissions|privileges|access|run|rule|job|cs-\d+)\b)`,
  ).test(words);

const referencesIn = (text: string): string[] => text.match(/\bcs-\d+/g) ?? [];
