// A task's prompt, checked for giving the fix away and for leaving out what the tests demand.
import { findSecrets } from '../../common/secrets.js';
import { clip } from '../../common/text.js';
import { mayHoldInlineTests } from '../../ecosystems/ecosystems.js';
import { diff } from '../../repo/changes.js';
import type { Entry, GitStore } from '../../repo/git-store.js';
import type { Fix } from '../../task/patches.js';
import { answerInPrompt, tellingLines } from '../check/answer-leaks.js';
import { interfaceSection } from '../check/interface.js';
import { readTask } from '../check/reading.js';
import { type TextFile, readTexts } from '../check/source-text.js';
import { saysTooLittle, signsOfAnswer } from '../from-commit/message.js';
import { outlineOf } from '../syntax/outline.js';
import { withoutTests } from '../syntax/rewrite.js';
import { textAt } from '../syntax/splices.js';
import { Dropped, TOO_MUCH_TO_SHOW } from './dropped.js';
import { describeExample, describeHelper, relatedCases, titleOf as ownTitleOf } from './examples.js';
import { helpersOf } from './helpers.js';
import type { Proposal } from './proposal.js';
import type { Writer } from './writer.js';

const MOST_NAMED = 12;
const WRITER_TRIES = 2;
const RULE = 'Solve it for all inputs, not just for these, and keep all else working as it does.';

function assemble(
  { heading, examples, revealing, titleOf = ownTitleOf }: Proposal,
  opening: string,
  helpers: readonly TextFile[],
): string {
  const others = [...revealing]
    .flatMap(([test, cases]) => (relatedCases(cases).length > 0 ? test : []))
    .filter((test) => test.titles.length > 0 && !examples.some((one) => one.test === test));
  const titles = [...new Set(others.map(titleOf))].filter(
    (title) => !examples.some(({ test }) => titleOf(test) === title),
  );
  return [
    `# ${heading}`,
    opening,
    `${examples.length === 1 ? 'The example below has' : 'The examples below have'} to pass. ${RULE}`,
    ...examples.map((example) => describeExample(example, titleOf(example.test))),
    ...helpers.map(describeHelper),
    ...(titles.length > 0
      ? [
          '## Also affected',
          titles
            .slice(0, MOST_NAMED)
            .map((title) => `- ${clip(title, 120)}`)
            .join('\n'),
        ]
      : []),
  ].join('\n\n');
}

/** The fix without the tests that it puts into source files, which a prompt may well quote. */
async function withoutInlineTests(
  { fix, start }: Proposal,
  store: GitStore,
  isTestPath: (file: string) => boolean,
): Promise<Fix> {
  const put: Entry[] = [];
  for (const { path, before, after } of fix.changes) {
    if (after === null || isTestPath(path) || !mayHoldInlineTests(path)) continue;
    const old = before ? String(await store.read(before.blob)) : '';
    const outline = await outlineOf(path, String(await store.read(after.blob)));
    const added = outline?.tests.filter(({ span }) => !old.includes(textAt(outline.text, span))) ?? [];
    if (outline && added.length > 0)
      put.push({ ...after, blob: Buffer.from((await withoutTests(outline, added)) ?? '') });
  }
  if (put.length === 0) return fix;
  const commit = await store.commit(fix.commit, () => ({ put }));
  return { ...(await diff(store, start, commit)), commit };
}

export interface Prompt {
  text: string;
  /** The model that wrote its opening. */
  writer?: string;
}

export async function promptFor(
  proposal: Proposal,
  store: GitStore,
  isTestPath: (file: string) => boolean,
  writer: Writer | null,
): Promise<Prompt> {
  const { hidden, start, revealing } = proposal;
  const hiddenFiles = (await store.list(hidden.commit)).filter(({ path }) => hidden.paths.includes(path));
  const code = await withoutInlineTests(proposal, store, isTestPath);
  const tests = await readTexts(store, hiddenFiles);
  const oldTests = (await store.list(start)).filter(({ path }) => hidden.paths.includes(path));
  // A bug's example shows its values in its failure message. Its table would give the other cases away.
  const helpers = proposal.isFixSecret
    ? []
    : await helpersOf(proposal.examples, tests, await readTexts(store, oldTests));
  const built = assemble(proposal, proposal.opening, helpers);
  const names = [...revealing.values()].flat().map(({ name }) => name);
  const task = { prompt: built, store, hiddenFiles, solution: code, isTestPath, repo: { commit: start } };
  const { leaks, needs } = await readTask(task, names);
  if (leaks.status === 'fail') throw new Dropped('its prompt or its repo would give the answer away', leaks.detail);
  const { warnings } = answerInPrompt(built, tellingLines(code.changes));
  if (warnings.length > 0) throw new Dropped('its prompt or its repo would give the answer away', warnings.join());
  if (findSecrets(built).length > 0) throw new Dropped('its prompt would hold a likely secret');
  if (needs.length > 0 && proposal.isFixSecret) throw new Dropped(TOO_MUCH_TO_SHOW);
  const finished = (opening: string): string =>
    [assemble(proposal, opening, helpers), ...(needs.length > 0 ? [interfaceSection(needs)] : [])].join('\n\n');

  for (let tries = 0; writer && tries < WRITER_TRIES; tries++) {
    const opening = await writer.write(finished(proposal.opening), tries > 0);
    // What the draft says already has passed these checks, or is the very subject of the task.
    const allowed = signsOfAnswer(proposal.opening, code.changes, tests);
    const objections = [
      ...signsOfAnswer(opening, code.changes, tests).filter((sign) => !allowed.includes(sign)),
      ...(saysTooLittle(opening) ? ['it says too little'] : []),
      ...(proposal.opening.match(/`[^`\n]+`/g) ?? [])
        .filter((name) => !opening.includes(name.slice(1, -1)))
        .map((name) => `it leaves out ${name}`),
    ];
    if (objections.length === 0) return { text: finished(opening), writer: writer.name };
  }
  return { text: finished(proposal.opening) };
}
