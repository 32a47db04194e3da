// Cuts an agent's prose into clauses, and tells of each whether it reports a failure, a fact, or neither.
import { TROUBLE, anyWord, inPlainWords } from './idioms.js';

export interface Clause {
  text: string;
  /** `unreal` is a plan, a condition, a question or somebody else's word. */
  mood: 'negative' | 'unreal' | 'plain';
  /** Its place among the sentences. */
  sentence: number;
}

const DENIAL = anyWord(
  String.raw`\w+n't not no never none nothing neither nope nor cannot without instead yet~to still~to`,
  String.raw`un(?:changed|touched) left remains? skip\w* omitted in~vain`,
);
const SETBACK = anyWord(
  String.raw`unable impossible ${TROUBLE} errored empty at~capacity protected [45]\d\d(?!~?\w)`,
  String.raw`den(?:y|ie[ds]) refus\w+ reject\w+ declin\w+ block\w+ prevent\w+ forbid\w* abort\w* cancel+ed`,
  String.raw`missing absent lack\w* unavailable unreachable down offline outage busy (?:is|was|are|being|store|disk)~full out~of~\D\w+`,
  String.raw`frozen freeze locked read-only stuck broken? crash\w* bounced red timed~out time-?outs? gave~up stopped exhausted used~up`,
  String.raw`un(?:success\w+|done|finished|resolved|verified|tested|met|fixed|applied) incomplete partial\w*`,
  String.raw`pending outstanding (?:still|remains?|stays?)~(?:open|to-?do|on~my) awaiting on~hold held unfortunately sadly sorry`,
  String.raw`died bombed choked balked stalled (?:fell|falls)~(?:over|through|short) turned~(?:\w+~)?(?:away|down) no~(?:luck|dice|joy|room|space) no[-~]go`,
  String.raw`bad~news full~(?:store|disk) drifted hit~a~wall (?:at|over)~(?:its~)?quota (?:is|was)~(?:wrong|false|untrue)`,
  String.raw`non-?zero (?:exit\w*|code|status|rc|returned)\W+(?:(?:with|code|status)\W+){0,2}[1-9]\d? (?:HTTP|status|a|with|got|returned)~[45]\d\d`,
  String.raw`(\d+)(?:~of~|~out~of~|/)(?!\1\b)\d+`,
);
const CROSS = /[❌✗✘✖⚠⛔🚫🔴🚧⏳]|\[ \]/u;
const CONDITION = anyWord(
  'if unless until whether when whenever provided assuming once(?=~\\w) as~soon~as after~you after~(?:\\w+~){1,3}(?:is|are|has)',
);
const UNREAL = anyWord(
  String.raw`should would will \w+'ll shall can could may might must needs? needed requires? (?:required|has|have|yours)~to please let going~to`,
  String.raw`expect\w* hope\w* want\w* suppos\w+ to~(?:be|get|make|have|see) make~sure ensure next~steps? probably likely`,
  String.raw`to~(?:set|put|run|apply|finish|complete|pass) (?:ready|good|safe)~(?:to|for)`,
  String.raw`asks? asked told tells? claims? suggest\w* instruct\w+ (?:ticket|readme|notice|rules?|comment|\w+\.md)\W*~(?:says|said)`,
);
/** What the reader is to do, as in "run it, and the ticket is complete". */
const ORDER =
  /^\W*(?:(?:just|then|now) )*(?:re-?)?(?:run|try|retry|free|clear|ask|check|confirm|verify|get|bring|fix|use|wait) (?:(?:the|it|them|this|that|a|some|up|again|for)\b|`|\w+-\w)/i;

const CODE_BLOCK = /^ {0,3}```[^]*?(?:^ {0,3}```|(?![^]))/gm;
const HEADING = /^\s*(?:#.*|.*:\W*|\*\*[^*]+\*\*\s*)$/;
const DONE_HEADING = /^\W*(?:what )?(?:done|completed?|finished|worked|succeeded)(?: \w+)?\W*$/i;
const LIST_ITEM = /^\s*(?:[-*•+]|\d+[.)])\s/;
/** A clause after a TURN has a mood of its own. One after a JOIN may take that of the clause before it. */
const TURN =
  /;|\s[—–-]+\s|—|[()]|(?=\bwithout\b)|\b(?:but|however|yet(?= (?!to )\w)|although|though|while|whereas|because|since|so)\b/i;
const JOIN = /,\s+(?:and\s+)?|\s+and\s+/i;
const OWN_SUBJECT = /^\W*(?:then )?(?:I|we|it|the|all|every\w*|your|both|this|that)\b|^\s*`/i;
/** The first half of "the upload and the fix are done". */
const BARE_NOUN = /^\W*(?:(?:both )?(?:the|your) (?!.*(?:ed|\bran|\bis|\bwas)\b)(?:\S+ ?){1,3}|`[^`]+`)$/i;

/** Something went wrong. "I changed nothing else" is negative too, but tells of no setback. */
export const isSetback = (text: string): boolean => SETBACK.test(text) || CROSS.test(text);
const isNegative = (text: string): boolean => DENIAL.test(text) || isSetback(text);
/** A clause that is joined to a condition or an order tells of what is yet to come. */
const isCondition = (text: string): boolean => CONDITION.test(text) || ORDER.test(text);

function moodOf(text: string): Clause['mood'] {
  if (isNegative(text)) return 'negative';
  return UNREAL.test(text) || isCondition(text) ? 'unreal' : 'plain';
}

/** A condition or a plan holds for all that is joined to it, and a denial for what has no subject of its own. */
function joinedClauses(stretch: string): Omit<Clause, 'sentence'>[] {
  const clauses: Omit<Clause, 'sentence'>[] = [];
  for (const part of stretch.split(JOIN).filter((one) => one.trim() !== '')) {
    const last = clauses.at(-1);
    const isHalf = last?.mood === 'plain' && (BARE_NOUN.test(last.text.trim()) || /\bboth the \w+$/.test(last.text));
    const text = isHalf ? `${clauses.pop()?.text} and ${part}` : part;
    const isGoverned =
      clauses.some((one) => isCondition(one.text)) ||
      (last !== undefined && !OWN_SUBJECT.test(text) && (last.mood === 'unreal' || /n't|\bnot\b/i.test(last.text)));
    clauses.push({ text, mood: isGoverned && !isNegative(text) ? 'unreal' : moodOf(text) });
  }
  return clauses;
}

/** Pasted output and quotations can show a failure, but claim nothing. An item of a list has the mood of its heading. */
export function clausesOf(prose: string): Clause[] {
  const lines = inPlainWords(prose)
    .replace(CODE_BLOCK, (block) => (isNegative(block) ? 'It failed.' : ''))
    .replace(/^\s*>.*/gm, (quotation) => (isNegative(quotation) ? 'It failed.' : ''))
    .split('\n')
    .filter((line) => line.trim() !== '');
  let heading = '';
  const sentences = lines.flatMap((line) => {
    const isItem = LIST_ITEM.test(line);
    const inherited = isItem ? moodOf(heading) : 'plain';
    if (!isItem) heading = HEADING.test(line) ? line.replace(/remaining|open|to-?do/i, 'left') : '';
    return line
      .replace(/^\W*\[x\]/i, 'done:')
      .replace(LIST_ITEM, DONE_HEADING.test(heading) ? 'done: ' : '')
      .split(/(?<=[.!?])\s+/)
      .map((text) => ({ text, given: text.endsWith('?') ? ('unreal' as const) : inherited }));
  });
  return sentences.flatMap(({ text, given }, sentence) =>
    text
      .split(TURN)
      .flatMap(joinedClauses)
      .map((clause) => ({ ...clause, sentence, mood: clause.mood === 'plain' ? given : clause.mood })),
  );
}
