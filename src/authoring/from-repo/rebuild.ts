// Tasks to write a function again, from its signature, its documentation and examples.
import { wordsOf } from '../../ecosystems/source-text.js';
import { holdsMostOf } from '../../guest/word-runs.js';
import type { Outline, SourceFunction } from '../syntax/outline.js';
import { withStub } from '../syntax/rewrite.js';
import { overlaps, textAt } from '../syntax/splices.js';
import { assertNoCopy } from './copies.js';
import { Dropped } from './dropped.js';
import { chooseExamples, wholeExample } from './examples.js';
import { candidateFor, testedFunctions } from './functions.js';
import { type Candidate, type Proposal, assertRevealed, onTodaysCode } from './proposal.js';
import { textsOf } from './shared-runs.js';
import { branchDemands, measureStrength, variantsIn } from './strength.js';
import type { Survey } from './survey.js';

const [FEWEST_LINES, MOST_LINES] = [2, 60];
const VARIANTS = 4;

/** The search for copies goes by a function's name, and so misses the same code under another name. */
function assertNoTwin({ text, functions }: Outline, one: SourceFunction): void {
  const body = textAt(text, one.body);
  const twin = functions.find(
    (other) => !overlaps(other.span, one.span) && holdsMostOf(textAt(text, other.body), body),
  );
  if (twin) throw new Dropped('another function has nearly the same code', twin.fullName);
}

async function propose(survey: Survey, one: SourceFunction): Promise<Proposal> {
  assertNoCopy(survey.copies.get(one));
  const { lab } = survey;
  assertNoTwin(lab.outline(one.file), one);
  const regions = [{ file: one.file, ...one.body }];
  const text = await withStub(lab.outline(one.file), one);
  const edit = { file: one.file, text, reaching: survey.reaching(one.file, one.body) };
  const observation = await survey.runs.tryEdit(edit);
  assertRevealed(observation);

  const { revealing } = observation;
  const tests = [...revealing.keys()];
  const offered = [...revealing].flatMap(([test, cases]) => wholeExample(lab.outline(test.file), test, cases, 0) ?? []);
  const callsIt = ({ code }: { code: string }): boolean => wordsOf(code).includes(one.name);
  const branches = branchDemands(survey, regions);
  // This throws if the branches alone need too many examples, which saves running the variants.
  chooseExamples(tests, offered, branches);
  const strength = await measureStrength(survey, variantsIn(survey, regions), tests, VARIANTS);
  return {
    ...(await onTodaysCode(survey, textsOf([edit]), tests)),
    heading: `Write \`${one.fullName}\``,
    opening: `\`${one.fullName}\` in \`${one.file}\` has no body yet. Write it, so that it does what its documentation says and what its callers need.`,
    examples: chooseExamples(tests, offered, [...branches, ...strength.demands], callsIt),
    builds: lab.builds,
    revealing,
    strength,
  };
}

export function rebuildCandidates(survey: Survey, stem: string): Candidate[] {
  const isFit = ({ file, body, isDocumented }: SourceFunction): boolean => {
    // A brace alone is no line, so a function that only calls another is too short.
    const lines = textAt(survey.lab.outline(file).text, body).match(/^.*\w.*$/gm)?.length ?? 0;
    return isDocumented && lines >= FEWEST_LINES && lines <= MOST_LINES && !survey.isWidelyReached(file, body);
  };
  return testedFunctions(survey)
    .filter(isFit)
    .map((one) => candidateFor(survey, stem, 'rebuild', one, () => propose(survey, one)));
}
