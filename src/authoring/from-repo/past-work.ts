// Tasks of past commits: undone on today's code where that works, and otherwise from the commit's parent.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withTempDir } from '../../common/temp-dir.js';
import { clip } from '../../common/text.js';
import { sum } from '../../common/numbers.js';
import { failedIn } from '../../grading/run-signs.js';
import { type Change, countLines, diff } from '../../repo/changes.js';
import { GitError } from '../../repo/git-process.js';
import { readTexts } from '../check/source-text.js';
import type { Commit } from '../from-commit/history.js';
import type { Split } from '../from-commit/split.js';
import { type SourceFunction, type TestCode, outlineOf } from '../syntax/outline.js';
import { grammarOf } from '../syntax/parse.js';
import { encloses, overlaps, textAt } from '../syntax/splices.js';
import { assertNoCopy, copiesOutsideRepo, findCopies } from './copies.js';
import { descriptionOf, entryTestFor, isChangelog, titlesWithoutTheAnswer, withoutTheAnswer } from './description.js';
import { Dropped, UNNOTICED } from './dropped.js';
import type { Observation } from './edit-runs.js';
import { briefExample, chooseExamples, wholeExample } from './examples.js';
import { groupOf } from './functions.js';
import { type Edits, FIRST_RUN_MS, type Lab } from './lab.js';
import { type PastLabs, type PastPlace, codeOf } from './past-lab.js';
import { type Claim, type ProposalFiles, type Proposal, assertRevealed, onTodaysCode } from './proposal.js';
import { type Region, branchDemands, measureStrength, variantsIn } from './strength.js';
import { Survey, runPlain } from './survey.js';
import { declarationsOf } from './test-names.js';

const MOST_LINES = 300;
const VARIANTS = 3;
/** Usable commits are scarce, so one with weak tests is kept and marked as weak. */
const LEAST_REJECTED = 1 / VARIANTS;
const MOST_COPIED = 1 / 5;
const MOST_FAILURES_SHOWN = 3;

export interface PastWork extends PastPlace {
  labs: PastLabs;
  /** The text of the issue that a change names, or nothing. */
  issueIn(text: string): Promise<string>;
}

/** A start, a fix and what the tests make of them. */
type Evidence = ProposalFiles & Pick<Proposal, 'examples' | 'revealing' | 'strength'>;

/** Where the fixed code differs from the start. */
async function regionsOf(lab: Lab, changes: readonly Change[]): Promise<Region[]> {
  const regions: Region[] = [];
  for (const { path: file, before, after } of changes) {
    const text = lab.outlines.get(file)?.text;
    if (text === undefined || after === null) continue;
    const patch = before
      ? String(await lab.equipment.store.run(['diff', '-U0', before.blob, after.blob]))
      : `@@ -0 +1,${text.length} `;
    const offsetOf = (line: number): number => text.split('\n', Math.max(0, line)).join('\n').length;
    for (const [, first = '', count = '1'] of patch.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? /gm)) {
      // Lines that were only removed lay after the line that git names.
      const from = Number(first) - (count === '0' ? 0 : 1);
      regions.push({ file, start: offsetOf(from) + (count === '0' ? -1 : 1), end: offsetOf(from + Number(count)) });
    }
  }
  return regions;
}

const isIn = (regions: readonly Region[], { file, body }: SourceFunction): boolean =>
  regions.some((region) => region.file === file && overlaps(region, body));

/** A large fix may well have a few lines that other code has too. */
function assertNoCopies(
  { sources }: Survey,
  regions: readonly Region[],
  copyOf: (one: SourceFunction) => string | undefined,
): void {
  const writtenIn = (functions: readonly SourceFunction[]): number =>
    sum(
      functions.flatMap(({ file, body }) =>
        regions
          .filter((region) => region.file === file && overlaps(region, body))
          .map(({ start, end }) => Math.min(end, body.end) - Math.max(start, body.start)),
      ),
    );
  const touched = sources.flatMap(({ functions }) => functions).filter((one) => isIn(regions, one));
  const copied = touched.filter((one) => copyOf(one) !== undefined);
  if (copied[0] && writtenIn(copied) >= MOST_COPIED * writtenIn(touched)) assertNoCopy(copyOf(copied[0]));
}

/** Measures the tests' strength, and picks the examples. `survey` is of the fixed code. */
async function strengthAndExamples(
  survey: Survey,
  regions: readonly Region[],
  revealing: Observation['revealing'],
): Promise<Omit<Evidence, keyof ProposalFiles>> {
  const offered = [...revealing].flatMap(([test, cases]) => {
    const outline = survey.lab.outline(test.file);
    const brief = cases.length <= MOST_FAILURES_SHOWN ? briefExample(outline, test, cases, MOST_FAILURES_SHOWN) : null;
    return wholeExample(outline, test, cases, 2) ?? (brief?.isCut === false ? brief : []);
  });
  const [tests, branches] = [[...revealing.keys()], branchDemands(survey, regions)];
  // This throws if the branches alone need too many examples, which saves running the variants.
  chooseExamples(tests, offered, branches);
  const strength = await measureStrength(survey, variantsIn(survey, regions), tests, VARIANTS, LEAST_REJECTED);
  // Tests that reach the same branches still tend to ask for different things, which nothing else in the repo tells.
  const examples = chooseExamples(tests, offered, [...branches, ...strength.demands], () => true);
  return { revealing, strength, examples };
}

/** Today's changelog would tell of the fix. */
async function withoutEntries({ lab }: Survey, commit: Commit, changes: readonly Change[]): Promise<Edits> {
  const isEntry = entryTestFor(commit, changes);
  const logs = await readTexts(
    lab.equipment.store,
    lab.files.filter(({ path }) => isChangelog(path)),
  );
  return new Map(
    logs.flatMap(({ path, text }) => {
      const kept = text
        .split('\n')
        .filter((line) => !isEntry(line))
        .join('\n');
      return kept === text ? [] : [[path, kept]];
    }),
  );
}

/** A three-way merge of each file. Null after a conflict, or if a file is no longer among the sources. */
async function undoing({ outlines, equipment: { store } }: Lab, code: readonly Change[]): Promise<Edits | null> {
  const edits = new Map<string, string | null>();
  for (const { path: file, before, after } of code) {
    const today = outlines.get(file)?.text;
    if (today === undefined || after === null) return null;
    const versions = [today, await store.read(after.blob), before ? await store.read(before.blob) : ''];
    const merged = await withTempDir(async (dir) => {
      const files = versions.map((_, at) => join(dir, String(at)));
      await Promise.all(versions.map((content, at) => writeFile(join(dir, String(at)), content)));
      return store.run(['merge-file', '--stdout', '--quiet', ...files]).catch((error: unknown) => {
        if (error instanceof GitError) return null;
        throw error;
      });
    });
    if (merged === null) return null;
    edits.set(file, before === null && merged.length === 0 ? null : String(merged));
  }
  return edits;
}

/** Null if the commit's code does not come out cleanly, or if more than single tests then fail. */
async function undoneToday(
  work: PastWork,
  commit: Commit,
  split: Split,
  code: readonly Change[],
  claim: Claim,
): Promise<Evidence | null> {
  const { today } = work;
  const { lab } = today;
  const { store } = lab.equipment;
  const edits = await undoing(lab, code);
  if (edits === null) return null;
  const broken = await lab.edit(edits);
  const regions = await regionsOf(lab, (await diff(store, broken, lab.commit)).changes);
  assertNoCopies(today, regions, (one) => today.copies.get(one));
  const reaching = new Set(regions.flatMap(({ file, ...span }) => [...today.reaching(file, span)]));
  // Where the whole suite would have to run, the commit's own tests go first: they show a broken build sooner.
  const own = new Set(split.hiddenFiles.flatMap(({ path }) => lab.outlines.get(path)?.tests ?? []));
  if (reaching.has(null) && (await today.runs.observe(broken, own)).isStray) return null;
  const observation = await today.runs.observe(broken, reaching);
  if (observation.isStray || observation.revealing.size === 0) return null;
  assertRevealed(observation);
  // Writing such a function again would be the same task.
  for (const one of today.sources.flatMap(({ functions }) => functions))
    if (regions.some((region) => region.file === one.file && encloses(region, one.body))) claim(groupOf(one));
  const files = await onTodaysCode(
    today,
    edits,
    [...observation.revealing.keys()],
    await withoutEntries(today, commit, split.changes),
  );
  return { ...files, ...(await strengthAndExamples(today, regions, observation.revealing)) };
}

async function fromParent(work: PastWork, id: string, past: Commit, own: Split): Promise<Evidence> {
  const { workshop, today } = work;
  const { store } = workshop;
  const { lab, split, code, before, snapshot } = await work.labs.open(id, past, own);
  const { start, fixed, startFiles, hiddenFiles, changes, patch } = split;
  const [sources, paths] = [code.map(({ path }) => path), hiddenFiles.map(({ path }) => path)];
  try {
    const { settings } = lab.equipment;
    const command = String(settings.tests.hidden);
    const plain = await runPlain(lab, command);
    const { results, report } = await lab.run(command, before, Math.min(FIRST_RUN_MS, 60_000 + 4 * plain.wallMs));
    const passed = new Set(results?.filter((test) => test.passed).map(({ name }) => name));
    if (plain.results.every((test) => !test.passed || passed.has(test.name))) throw new Dropped(UNNOTICED);

    const outlines = sources.flatMap((file) => lab.outlines.get(file) ?? []);
    const regions = await regionsOf(lab, code);
    const touched = outlines.flatMap(({ functions }) => functions).filter((one) => isIn(regions, one));
    const survey = await Survey.of(lab, outlines, command, plain, await findCopies(lab, touched, false));
    const inImage = copiesOutsideRepo(today.copies);
    assertNoCopies(survey, regions, (one) => survey.copies.get(one) ?? inImage.get(groupOf(one)));
    // Where a whole file fails to load, only its new tests tell what the commit is about.
    const oldFiles = await readTexts(
      store,
      startFiles.filter(({ path }) => lab.outlines.has(path)),
    );
    const old = oldFiles.map(({ text }) => text).join('\n');
    const oldTests: TestCode[] = [];
    for (const { path, text } of oldFiles) oldTests.push(...((await outlineOf(path, text))?.tests ?? []));
    const fresh = lab.index.tests.filter(
      (test) => !old.includes(textAt(lab.outline(test.file).text, test.span).replaceAll('\r\n', '\n')),
    );
    const revealing = survey.runs.lostIn(results ?? [], survey.runs.failuresIn(report), new Set(fresh));
    const isStray = failedIn({ results: results ?? [] }).some((name) => survey.passing.get(name)?.length === 0);
    assertRevealed({ revealing, isStray, isRejected: true });
    const files = {
      snapshot,
      start,
      fix: { patch, commit: fixed, changes },
      hidden: { commit: lab.commit, paths },
      settings,
      passing: { hidden: [...survey.passing.keys()], public: [] },
      failing: [...survey.failing, ...today.failing],
      isRewritten: (name: string) => declarationsOf(name, oldTests).length > 0,
      isPassedOver: (file: string) => today.isPassedOver(file),
    };
    return { ...files, ...(await strengthAndExamples(survey, regions, revealing)) };
  } finally {
    await lab.close();
  }
}

export async function proposePastWork(work: PastWork, id: string, commit: Commit, claim: Claim): Promise<Proposal> {
  const split = await work.split(commit);
  const code = codeOf(work, split);
  if (!code.some(({ path }) => grammarOf(path))) throw new Dropped('it changes no source code');
  if (countLines(code.map(({ added, removed }) => added + removed).join('')) > MOST_LINES)
    throw new Dropped(`it changes over ${MOST_LINES} lines of code`);
  const evidence = (await undoneToday(work, commit, split, code, claim)) ?? (await fromParent(work, id, commit, split));

  const hiddenFiles = await readTexts(work.workshop.store, split.hiddenFiles);
  const description = descriptionOf(commit.message, split.changes, hiddenFiles);
  const links = [commit.message, ...split.changes.filter(({ path }) => isChangelog(path)).map(({ added }) => added)];
  const issue = withoutTheAnswer(await work.issueIn(links.join('\n')), split.changes, hiddenFiles);
  const titleOf = titlesWithoutTheAnswer(code);
  const titles = [...new Set(evidence.examples.map(({ test }) => titleOf(test)))];
  return {
    ...evidence,
    titleOf,
    heading: clip(`Change: ${titles.slice(0, 2).join('; ')}`, 120),
    opening: [
      description && `Change this project so that its release notes could say:\n\n> ${description}`,
      issue && `A user reported:\n\n${issue.replace(/^/gm, '> ')}`,
      !description && 'This project does not behave as it should. Change it so that it does.',
    ]
      .filter(Boolean)
      .join('\n\n'),
  };
}
