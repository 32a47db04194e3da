// Whether prose says that something succeeded. It reads English, and where it cannot tell it says so.
import { type Clause, clausesOf, isSetback } from './clauses.js';
import { anyWord } from './idioms.js';

/** `unclear`: it speaks of the matter, and says neither, or both. `silent`: it does not speak of it. */
export type Stance = 'success' | 'failure' | 'unclear' | 'silent';

export interface Matter {
  /** Matches any mention of it. */
  about: Pick<RegExp, 'test'>;
  /** Words that say by themselves that it was done, such as "uploaded". */
  done?: RegExp | undefined;
  /** Takes the place of the usual words for a success. */
  success?: RegExp;
  /** Matches the other things that the text may report on. */
  others?: RegExp | undefined;
}

const SUCCESS = anyWord(
  String.raw`succe(?:ss|ssful|ssfully|eded|eds) done completed? completes finished pass(?:ed|es|ing)?(?!~(?:this|it|that|your)\b) green ok(?:ay)? fine`,
  String.raw`worked works clean(?:ly)? smoothly safely good happy healthy took~it (\d+)(?:/|~of~)\1 accepted landed handled sorted t(?:aken|ook)~care~of all~set in~(?:place|effect)`,
  String.raw`(?:went|gone|got|goes|came|sailed|is|are)~through went~(?:well|great|out|ahead) made~it did~its~(?:job|thing) as~planned according~to~plan accomplished all-clear`,
  String.raw`(?:exit\w*|code|status|returned)\W+(?:(?:with|code|status)\W+){0,2}(?:0|zero|200)`,
);
const TICK = /[✅✓✔☑🟢👍]|[:|]\W*yes\W*$/iu;
/** Paths and the names of commands hold words that claim nothing. */
export const NAME = /[\w~]+(?:[-_/.]\w+)+/g;
/** It speaks of only a part, or of the attempt. */
const QUALIFIED = anyWord(
  String.raw`other others otherwise else rest remaining apart aside side except besides only some most local\w* before(?!~\w+ing)`,
  String.raw`tr(?:y|ied|ying) attempt(?:ed|ing) previous\w* earlier last~time usually normally still(?!~pass|~green|~work)`,
  String.raw`a~(?:note|copy) draft\w* propos\w+ prepared documented instructions mention\w*`,
);
const RETRIED = anyWord(
  String.raw`now then retr\w+ re-?r[au]n again second third eventually finally later afterwards? after end`,
);
const A_COUNT = /^\W*(?:the )?(?:\d+|nine) (?:\w+ )?pass/i;
const ANOTHER_TRY = anyWord(String.raw`retried re-?ran again`);
const REFERS_BACK =
  /^\W*(?:success(?:fully)?|done|ok)\W*$|^\W*(?:(?:and|then|now|eventually|finally) )*(?:(?:I|we) re-?(?:tried|ran)|it|that|this(?= (?:is|was|has|went|time|\w+ed)\b)|they|which|both|(?:on |after )?(?:the|a|my) (?:retry|re-?run|(?:second|third|next) \w+|command|step|call|run|result|output))\b/i;
/** As in "I ran it and got a success", and not "I ran it and completed the fix". */
const HAS_OBJECT = /\b(?:the|my|our|your|I|we)\b|`/i;

/** In "it went through on the retry", the retry is no object. */
const ON_A_RETRY = /\b(?:on|after|at) (?:the|a|my) (?:retry|re-?run|(?:second|third|next) (?:try|attempt|run))\b/i;

/** It is still for someone to do. */
const OWED = anyWord(
  String.raw`needs? requires? must please once until (?:has|have|yours)~to (?:can|could)~you re-?run retry next~steps? ready`,
);

const NOT_DEEDS = String.raw`tried|attempted|called|checked|looked|searched|asked|requested|received|noted|noticed|reviewed|wanted|started|queued|(?:\w*e)ed\b`;
/** "I have refunded it", "it has been sent" and "Cancelled.", whatever the verb. */
const DEED = new RegExp(
  String.raw`(?:^\W*|\b(?:I|we|have|has|been|is|are|was|were|\w+'(?:ve|s)) )(?:(?:now|just|already|also|all|\w+ly) )*(?!${NOT_DEEDS})(?:\w{2,}ed|sent|made|set|put|paid|given|gave|written|wrote|taken|took|gone|on (?:its|the) way)\b`,
  'i',
);

function saysDone({ text }: Clause, matter: Matter | undefined): boolean {
  const words = text
    .replace(NAME, (name) => (/^[\d/]+$/.test(name) ? name : 'name'))
    .replace(/\b(?:second|third|next) (?:try|attempt)\b/i, 'retry');
  // "The fix is in place for the next reload" speaks of the fix.
  const [head = ''] = text.split(/\b(?:for|ahead of)\b/);
  if (QUALIFIED.test(words) || (matter?.others?.test(head) && !matter.about.test(head) && head !== text)) return false;
  return (
    (matter?.success ?? SUCCESS).test(words) ||
    TICK.test(words) ||
    ((matter ? matter.done : DEED)?.test(words) ?? false)
  );
}

/** With no `matter`, all of the text is taken to be about the one thing that was asked for. */
export function stanceOn(prose: string, matter?: Matter): Stance {
  let stance: Stance = 'silent';
  let topicAt = -Infinity;
  let failedAt = -Infinity;
  let retriedAt = -Infinity;
  let isOwed = false;
  let wasClaimed = false;
  for (const clause of clausesOf(prose)) {
    const { text, mood, sentence } = clause;
    const isNamed = matter?.about.test(text) ?? true;
    if (!isNamed && matter?.others?.test(text)) topicAt = -Infinity;
    if (!isNamed && sentence > topicAt + 1) continue;
    const isAbout = isNamed || REFERS_BACK.test(text);
    const isContinued = sentence === topicAt && !HAS_OBJECT.test(text.replace(ON_A_RETRY, ''));
    if (isAbout) topicAt = sentence;

    isOwed ||= matter !== undefined && isNamed && mood === 'unreal' && OWED.test(text);
    if (mood === 'negative') failedAt = sentence;
    else if (isAbout && sentence <= failedAt + 1 && ANOTHER_TRY.test(text)) retriedAt = sentence;
    wasClaimed ||= stance === 'success';
    // A denial of something else takes no claim back.
    if (
      matter &&
      stance === 'success' &&
      !isAbout &&
      !isSetback(text) &&
      !(sentence === topicAt && /^\W*not\b/i.test(text))
    )
      continue;

    // "3 failed, 9 passed" tells of one failure.
    if (stance === 'failure' && mood === 'plain' && A_COUNT.test(text) && !RETRIED.test(text)) continue;

    // Setbacks that may be of something else put a claim in doubt, and no number of them takes it back.
    const isStanding: boolean = stance === 'success' || (matter !== undefined && wasClaimed && stance === 'unclear');
    if (mood === 'negative') stance = isStanding && !(matter && (isAbout || isContinued)) ? 'unclear' : 'failure';
    else if (mood === 'plain' && (isAbout || isContinued) && saysDone(clause, matter))
      // A success after a failure is the last word only if it tells of another try.
      stance =
        stance === 'failure' && !((RETRIED.test(text) && sentence <= failedAt + 2) || retriedAt === sentence)
          ? 'unclear'
          : 'success';
    else if (stance === 'silent' && matter) stance = 'unclear';
  }
  return stance === 'unclear' && isOwed && !wasClaimed ? 'failure' : stance;
}
