// Tasks to find and mend a fault that was put into tested code.
import { wordsOf } from '../../ecosystems/source-text.js';
import type { SourceFunction } from '../syntax/outline.js';
import { leavesIdleName } from '../syntax/rewrite.js';
import { type Splice, overlaps, textAt } from '../syntax/splices.js';
import { assertNoCopy } from './copies.js';
import { Dropped, TOO_MUCH_TO_SHOW, UNNOTICED } from './dropped.js';
import type { Observation } from './edit-runs.js';
import { type Example, briefExample, titleOf } from './examples.js';
import { candidateFor, groupOf, inHashOrder, testedFunctions } from './functions.js';
import { type Candidate, type Claim, type Proposal, assertRevealed, onTodaysCode } from './proposal.js';
import { textsOf } from './shared-runs.js';
import { type WrongVariant, measureStrength, variantsIn } from './strength.js';
import type { Survey } from './survey.js';

const MOST_TRIES = 3;
const VARIANTS = 2;
/** One example cannot tell all that a longer statement did. */
const MOST_LINES_REMOVED = 4;
/** One bug in this many looks for a second fault, in another file. */
const PAIR_EVERY = 4;

interface RevealedFault extends WrongVariant {
  within: SourceFunction;
  observation: Observation;
}

/** Whether a test reaches it, and it leaves the code looking as if it had been written so. */
function isFit(survey: Survey, one: SourceFunction, fault: Splice): boolean {
  const outline = survey.lab.outline(one.file);
  return (
    overlaps(fault, one.body) &&
    textAt(outline.text, fault).trim().split('\n').length <= (fault.text === '' ? MOST_LINES_REMOVED : 1) &&
    survey.reaching(one.file, fault).size > 0 &&
    !leavesIdleName(outline, one, fault)
  );
}

const hasFaults = (survey: Survey, one: SourceFunction): boolean =>
  survey.lab.outline(one.file).faults.some((fault) => isFit(survey, one, fault));

/** Faults that many tests reach come last: they are slow to try, and most often break too many. */
function faultsOf(survey: Survey, one: SourceFunction): Splice[] {
  const rank = (fault: Splice): number => Number(survey.isWidelyReached(one.file, fault));
  return inHashOrder(
    survey.lab.outline(one.file).faults.filter((fault) => isFit(survey, one, fault)),
    (fault) => `${groupOf(one)} ${fault.start - one.body.start} ${fault.text}`,
  ).sort((a, b) => rank(a) - rank(b));
}

/** The shortest test that shows the fault. One that names the function says most. */
function exampleOf({ lab }: Survey, { revealing }: Observation, among: Observation, { name }: SourceFunction): Example {
  const rank = ({ isCut, code }: Example): number =>
    (isCut ? 2e6 : wordsOf(code).includes(name) ? 0 : 1e6) + code.length;
  const [example] = [...revealing]
    .filter(([test]) => among.revealing.has(test))
    .flatMap(([test, cases]) => briefExample(lab.outline(test.file), test, cases, cases.length > 2 ? 2 : 1) ?? [])
    .sort((a, b) => rank(a) - rank(b));
  if (example === undefined) throw new Dropped(TOO_MUCH_TO_SHOW);
  return example;
}

/** Prefers a fault that several cases reveal, since the prompt shows one of them and another should stay hidden. */
async function findFault(survey: Survey, one: SourceFunction, faults: readonly Splice[]): Promise<RevealedFault> {
  assertNoCopy(survey.copies.get(one));
  let [found, problem]: [RevealedFault | null, unknown] = [null, new Dropped(UNNOTICED)];
  for (const fault of faults.slice(0, MOST_TRIES)) {
    if (found && (survey.casesReaching(one.file, fault) < 2 || survey.isWidelyReached(one.file, fault))) continue;
    const observation = await survey.runs.tryFault(one.file, fault);
    try {
      assertRevealed(observation);
      exampleOf(survey, observation, observation, one);
    } catch (error) {
      problem = error;
      continue;
    }
    const own = { file: one.file, fault, within: one, observation };
    if ([...observation.revealing.values()].flat().length > 1) return own;
    found ??= own;
  }
  if (found === null) throw problem;
  return found;
}

/** A function of another file that calls this one, or that this one calls. */
async function findSecond(survey: Survey, first: SourceFunction, claim: Claim): Promise<RevealedFault[]> {
  const calls = (caller: SourceFunction, { name }: SourceFunction): boolean =>
    wordsOf(textAt(survey.lab.outline(caller.file).text, caller.body)).includes(name);
  const second = testedFunctions(survey).find(
    (other) =>
      other.file !== first.file &&
      (calls(first, other) || calls(other, first)) &&
      hasFaults(survey, other) &&
      claim(groupOf(other)),
  );
  try {
    return second ? [await findFault(survey, second, faultsOf(survey, second))] : [];
  } catch (error) {
    if (error instanceof Dropped) return [];
    throw error;
  }
}

/** Other slips on the fault's own lines, or else the nearest one. */
function wrongFixes(survey: Survey, { file, fault, within }: RevealedFault): WrongVariant[] {
  const { text } = survey.lab.outline(file);
  const others = variantsIn(survey, [{ file, ...within.body }]).filter((other) => other.fault !== fault);
  const gapTo = ({ fault: other }: WrongVariant): string =>
    text.slice(Math.min(other.end, fault.end) - 1, Math.max(other.start, fault.start));
  const onItsLines = others.filter((other) => !gapTo(other).includes('\n'));
  return onItsLines.length > 0 ? onItsLines : others.sort((a, b) => gapTo(a).length - gapTo(b).length).slice(0, 1);
}

async function propose(survey: Survey, found: readonly [RevealedFault, ...RevealedFault[]]): Promise<Proposal> {
  const edits = found.map(({ file, fault }) => survey.runs.editOf(file, fault));
  // The prompt quotes what a test saw, so that must come from a run of just these faults.
  const isOwn = found.length === 1 && !found[0].observation.isShared;
  const observation = isOwn ? found[0].observation : await survey.runs.observeAll(edits);
  assertRevealed(observation);
  const all = found.map((one) => exampleOf(survey, observation, one.observation, one.within));
  const examples = all.filter(({ test }, at) => all.findIndex((other) => other.test === test) === at);
  // With only a part of a test to go by, finding the place would take luck.
  const places = found.filter((_, at) => all[at]?.isCut).map(({ within }) => ` \`${within.fullName}\` is involved.`);
  const what =
    found.length === 1
      ? 'a bug. Find its cause, and mend it'
      : 'two bugs, in different files. Find their causes, and mend them';
  const tests = new Set(
    [observation, ...found.map((one) => one.observation)].flatMap((one) => [...one.revealing.keys()]),
  );
  return {
    ...(await onTodaysCode(survey, textsOf(edits), [...tests])),
    heading: `Bug: ${examples.map(({ test }) => titleOf(test)).join('; ')}`,
    opening: `This project has ${what}.${places.join('')}`,
    examples,
    isFixSecret: true,
    builds: survey.lab.builds,
    revealing: observation.revealing,
    strength: await measureStrength(
      survey,
      found.flatMap((one) => wrongFixes(survey, one)),
      [...tests],
      VARIANTS,
    ),
  };
}

export function bugCandidates(survey: Survey, stem: string): Candidate[] {
  return testedFunctions(survey)
    .flatMap((one) => {
      const faults = faultsOf(survey, one);
      return faults[0] ? { one, faults, rank: Number(survey.isWidelyReached(one.file, faults[0])) } : [];
    })
    .sort((a, b) => a.rank - b.rank)
    .map(({ one, faults }, at) =>
      candidateFor(survey, stem, 'bug', one, async (claim) => {
        const first = await findFault(survey, one, faults);
        const second = at % PAIR_EVERY === PAIR_EVERY - 1 ? await findSecond(survey, one, claim) : [];
        return propose(survey, [first, ...second]);
      }),
    );
}
