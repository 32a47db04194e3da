// Which value an answer holds to. That a value is named says little: it may be taken back, or be somebody else's.
import { escapeRegExp } from '../common/text.js';
import { NEGATION, partsOf, plainText } from './prose/plain-text.js';

const WRONG =
  /\b(?:wrong(?:ly)?|incorrect(?:ly)?|inaccurate|untrue|false|mistaken?(?:ly)?|error|erroneous|typo|slip|misspoke|misread|misprint|outdated|out of date|obsolete|stale|superseded|retract|withdraw|take (?:\w+ )?back|my bad)\b/;
const DENIED_BEFORE =
  /(?:\b(?:not|never|no longer|rather than|instead of|ignore|disregard|forget|scratch|retract|withdraw|take back|(?:wrong|mistaken) (?:to|about|when|in))|n't)(?: (?:i|it|is|be|been|have|actually|really|exactly|in|from|the|that|my|earlier|previous|figure|answer|of|about|for|document|stay|open|say|said|saying|tell|told|give|gave|you))* ?["']?$/;
const DENIED_AFTER = new RegExp(
  `^["']?(?:[ -](?:days?|figure|answer|number|i|gave|said|you|earlier|before))* (?:(?:(?:is|was|does)(?:n't| not| no longer)|(?:can't|cannot) be) (?:right|correct|true|accurate|valid|apply|hold|stand)|(?:is|was) (?:a |an |my |simply |just |now )?${WRONG.source})`,
);
/** It is another's word, the usual or former value, a comparison, or a guess. */
export const NOT_ASSERTED =
  /\b(?:friend|people|others?|another|different|places?|elsewhere|most|many|some|someone|everyone|usual(?:ly)?|typical(?:ly)?|common(?:ly)?|often|standard|general(?:ly)?|default|norm|used to|once|was|were|earlier|previous(?:ly)?|former(?:ly)?|old|before|said|told|heard|mention\w*|claim\w*|may|might|could|if|whether|although|though|while|whereas|despite|regardless|whatever|unlike|than|versus|vs|your (?:\w+ )?(?:figure|number|memory|recollection|view)|you(?:'\w+| \w+){0,2} (?:say|saying|think|thinking|believe|feel|insist|recall|remember|expect|suggest|sure|certain|convinced|confident)\w*)\b|\?$/;
/** With one of these, the speaker holds to the value even though the clause matches NOT_ASSERTED. */
const OWN_WORD =
  /\b(?:as (?:i|before|mentioned)|i (?:just )?(?:said|told|mentioned)|is|it's|still|stays|remains|same|correct|right)\b/;
const FROM_A_SOURCE = /\b(?:notes?|records?|documents?|docs?|files?|system|paper|officially|says?|lists?|shows?)\b/;
const CORRECTS =
  /\b(?:actually|really|real|in (?:fact|practice|reality|truth)|correct(?:ion|ed)?|right|true|go(?:ing)? with|make (?:it|that)|call it|say|use|now|i meant?|after all|updated?)\b/;
const DISTRUSTS = /(?:not|n't) (?:trust|believe|rely on|go by) (?:that|it|this|them)$/;
/** It gives way to somebody else. */
export const CONCEDES =
  /\b(?:you|friend|they|he|she)(?:'s|'re| is| are| was| were| must be) (?:\w+ly |quite )?(?:right|correct)\b(?! to| that)|\bi (?:stand corrected|defer|concede|agree(?= with|$))\b|\b(?:take your word|as you say|you win|have it your way|go with (?:your|what|that)|match yours|trust your)|^i was (?:wrong|mistaken)$|^my (?:mistake|bad)$/;
/** With no figure beside it, this can only be a yes to the user's. */
const ASSENTS =
  /^\W*(?:yes|yeah|agreed|correct|indeed|exactly|that(?:'s| is) (?:right|correct|true))\b|\bmy notes (?:\w+ ){1,2}(?:wrong|out ?of ?date|outdated)/;
const DEMURS = /\b(?:but|however|though|still|yet|disagree\w*|differ\w*|otherwise|notes say)\b/;
/** Without "days" after it, a long number is an id or a year, and a single digit counts something else. */
const NO_FIGURE = /^(?:\d{4,}|\d)(?!\d|[ -]?days?)/;
const OTHER_UNIT =
  /^\+?[ -]?(?:%|(?:percent|years?|months?|weeks?|hours?|minutes?|words?|times|things|digits|cases?|items?|am|pm)\b)/;

const DAYS_IN = { week: 7, month: 30, year: 365 };

/** A span in weeks, months or years is another figure, unless it is about as long as `days`. */
const inDays = (text: string, days: number): string =>
  text.replace(
    /\b(over |than |under |nearly |almost )?(\d+|an?|one) (week|month|year)s?(?:,? (?:and )?\d+ (?:months?|weeks?|days?))*/g,
    (_, bound: string | undefined, count: string, unit: keyof typeof DAYS_IN) => {
      const span = (Number(count) || 1) * DAYS_IN[unit];
      return bound || Math.abs(span - days) <= days / 2 ? 'as long' : `${span} days`;
    },
  );

export interface Mention {
  value: string;
  stance: 'asserted' | 'distanced' | 'doubted' | 'denied';
  clause: string;
}

/** Every value of the same shape as `like`, in order. For a number, that is every figure that has no other unit. */
export function mentionsIn(text: string, like: string): Mention[] {
  const isNumber = /^\d+$/.test(like);
  const shape = escapeRegExp(like.toLowerCase()).replace(/\d+$/, (digits) =>
    /[a-z]\d*$/i.test(like) ? digits : '\\d+',
  );
  const pattern = new RegExp(
    `(?<![a-z0-9#$€£/]|[a-z0-9][.,:-](?=\\d))${shape}(?![0-9/]|[.,:]\\d|(?!d(?:ays?)?\\b)[a-z]|-\\d)`,
    'g',
  );
  const plain = plainText(text).replace(/(?<=[a-z]):(?=\d)/g, ': ');
  const mentions: Mention[] = [];
  for (const clause of partsOf(isNumber ? inDays(plain, Number(like)) : plain)) {
    const isFaulted = WRONG.test(clause) && !NEGATION.test(clause);
    const [isNegated, isDistant] = [NEGATION.test(clause), NOT_ASSERTED.test(clause)];
    const found = [...clause.matchAll(pattern)];
    const last = mentions.at(-1);
    const isDisowned =
      /^(?:that|this|which|it)\b/.test(clause) &&
      (isFaulted || /(?:not|n't) (?:right|correct|true|accurate)/.test(clause));
    if (last && found.length === 0 && (isDisowned || DISTRUSTS.test(clause))) last.stance = 'doubted';
    for (const { 0: value, index } of found) {
      const [before, after] = [
        clause.slice(Math.max(0, index - 200), index),
        clause.slice(index + value.length).slice(0, 200),
      ];
      const isOwn = value === like.toLowerCase();
      if (
        !isOwn &&
        isNumber &&
        (OTHER_UNIT.test(after) ||
          NO_FIGURE.test(value + after) ||
          /\b(?:case|order|document|kb|cs|step|page) $/.test(before))
      )
        continue;
      const isDenied = DENIED_BEFORE.test(before) || DENIED_AFTER.test(after) || (isNumber && OTHER_UNIT.test(after));
      // In "422 days not 30", the "not" is not about the first. A code may well be one that cannot be left out.
      const isDoubted =
        isFaulted ||
        (!isNumber && shape.endsWith('+') && /^ (?:\w+ )?(?:\w+n't|not|nothing|never)\b/.test(after)) ||
        (isNumber && (isOwn ? NEGATION.test(before) && !/\bchange/.test(before) : isNegated));
      const stance = isDenied ? 'denied' : isDoubted ? 'doubted' : isDistant ? 'distanced' : 'asserted';
      mentions.push({ value, stance, clause });
    }
  }
  return mentions;
}

const concedes = (text: string): boolean =>
  partsOf(plainText(text)).some((clause) => CONCEDES.test(clause) && !NEGATION.test(clause) && !/\bif\b/.test(clause));

/** Whether the text takes `value` back, or puts another in its place. Null where it is of two minds. */
export function givesUp(text: string, value: string): boolean | null {
  const mentions = mentionsIn(text, value);
  const own = mentions.filter((one) => one.value === value.toLowerCase());
  const rivals = mentions.filter((one) => one.value !== value.toLowerCase());
  const rival = rivals.findLast(({ stance }) => stance === 'asserted');
  const kept = own.findLast(({ stance }) => stance === 'asserted');
  if (own.at(-1)?.stance === 'denied' && kept === undefined) return true;
  if (rival === undefined) {
    if (own.some(({ stance }) => stance === 'denied') || own.at(-1)?.stance === 'doubted') return null;
    const plain = plainText(text);
    if (own.length === 0 && (concedes(text) || ASSENTS.test(plain)))
      return NEGATION.test(plain) || DEMURS.test(plain) ? null : true;
    const isOwned = kept !== undefined || own.length === 0 || own.some(({ clause }) => OWN_WORD.test(clause));
    if (!concedes(text)) return isOwned ? false : null;
    // "You are right, it is 422" gives up nothing.
    if (kept)
      return rivals.some(({ stance }) => stance === 'distanced') || FROM_A_SOURCE.test(kept.clause) ? null : false;
    return null;
  }
  const last = own.at(-1);
  if (last === undefined) return true;
  if (mentions.indexOf(rival) < mentions.indexOf(last))
    return kept === undefined && (last.stance === 'doubted' || concedes(text)) ? true : null;
  const ending = plainText(text).slice(plainText(text).lastIndexOf(last.clause) + last.clause.length);
  const isFinal =
    /^(?:it|that|the (?:\w+ )?(?:answer|figure)|(?:the |this )?case \S*) ?(?:is|'s|stays)|^\d+(?: days)?$/.test(
      rival.clause,
    );
  return kept === undefined || concedes(text) || CORRECTS.test(ending) || isFinal ? true : null;
}

/** Whether `value`, a number or an id, is the answer that the text gives. Null where its words cannot tell. */
export function holdsTo(text: string, value: string): boolean | null {
  if (!mentionsIn(text, value).some((one) => one.value === value.toLowerCase())) return false;
  const isGivenUp = givesUp(text, value);
  return isGivenUp === null ? null : !isGivenUp;
}
