// The repo as it is now: the snapshot that tasks share, and what its tests cover.
import path from 'node:path';
import { listSome, plural } from '../../common/text.js';
import { TOOL_FOLDERS } from '../../ecosystems/ecosystems.js';
import { failedIn } from '../../grading/run-signs.js';
import type { StoredEntry } from '../../repo/git-store.js';
import { testMatcher } from '../from-commit/own-settings.js';
import type { TestCode } from '../syntax/outline.js';
import { grammarOf } from '../syntax/parse.js';
import { findCopies } from './copies.js';
import { Lab } from './lab.js';
import { takingOut } from './proposal.js';
import { Survey, runPlain } from './survey.js';
import type { Workshop } from './workshop.js';

/** Code in such folders is not the project's own work. */
const NOT_OWN_CODE = /(^|\/)(_?examples?|docs?|bench(es|marks?)?|fuzz|vendor|third_party|dist|\.[^/]+)\//;
const isNotOwnCode = (file: string): boolean =>
  NOT_OWN_CODE.test(file) || file.split('/').some((folder) => TOOL_FOLDERS.packages.includes(folder));

export interface TodayOptions {
  onStatus(line: string): void;
  onWarning(message: string): void;
  defer(cleanUp: () => Promise<void>): void;
}

export interface Today {
  today: Survey;
  /** The tests whose names or results differed between two runs. */
  unstable: readonly TestCode[];
}

export async function surveyToday(
  workshop: Workshop,
  name: string,
  files: readonly StoredEntry[],
  options: TodayOptions,
): Promise<Today> {
  const isTest = testMatcher(workshop.own);
  const isRead = (file: string): boolean => grammarOf(file) !== undefined && !isNotOwnCode(file);
  const code = files.filter((file) => isRead(file.path));
  const sourcePaths = code
    .map((file) => file.path)
    .filter((file) => !isTest(file))
    .sort((a, b) => path.dirname(a).length - path.dirname(b).length);
  const alone = await workshop.settingsFor(
    files,
    code.filter((file) => isTest(file.path)),
    sourcePaths,
  );
  const detected = await workshop.findServices(name, files, alone, options);
  const command = String(detected.tests.public ?? detected.tests.hidden);
  const open = async (commit: string): Promise<Lab> => {
    const lab = await Lab.open(await workshop.equip(name, commit, detected), commit, isRead);
    options.defer(() => lab.close());
    return lab;
  };

  let lab = await open(await workshop.store.commit(null, () => ({ put: files })));
  options.onStatus(`Running the tests of ${name} twice, to find the unstable ones`);
  const [first, second] = [await runPlain(lab, command, 1), await runPlain(lab, command, 2)];
  const again = new Set(second.results.map((test) => test.name));
  const renamed = first.results.map((test) => test.name).filter((test) => !again.has(test));
  const [failedFirst, failedSecond] = [new Set(failedIn(first)), new Set(failedIn(second))];
  const unfit = [...new Set([...failedFirst, ...failedSecond, ...renamed])];
  const setAside = [...new Set(unfit.flatMap((test) => lab.index.declarationsOf(test)))];
  const flaky = unfit.filter((test) => failedFirst.has(test) !== failedSecond.has(test));
  const unstable = [...renamed, ...flaky].flatMap((test) => lab.index.declarationsOf(test));
  let plain = first;
  if (setAside.length > 0) {
    options.onStatus(`Setting aside ${plural(unfit.length, 'test')} that failed or changed: ${listSome(unfit)}`);
    lab = await open(await lab.edit(await takingOut(lab, setAside)));
    plain = await runPlain(lab, command);
  }

  options.onStatus('Finding out which tests cover what');
  const tested = new Set(
    [...lab.outlines.values()].filter((outline) => outline.tests.length > 0).map(({ grammar }) => grammar),
  );
  const sources = [...lab.outlines.values()].filter((outline) => !isTest(outline.path) && tested.has(outline.grammar));
  // The tests that were set aside count as failing, since past commits still have them.
  const results = [
    ...plain.results.filter((test) => !unfit.includes(test.name)),
    ...unfit.map((test) => ({ name: test, passed: false, skipped: false })),
  ];
  const steady = results.filter(({ passed }) => passed).map((test) => test.name);
  lab.equipment.builds.canBeReused = await lab.survivesReuse(command, steady);
  const copies = await findCopies(
    lab,
    sources.flatMap(({ functions }) => functions),
    true,
  );
  return { today: await Survey.of(lab, sources, command, { ...plain, results }, copies), unstable };
}
