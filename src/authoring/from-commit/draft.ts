import { shellLine } from '../../common/shell.js';
import { listSome } from '../../common/text.js';
import { Project } from '../../ecosystems/detection.js';
import type { Change } from '../../repo/changes.js';
import { filesOfCommit } from '../../repo/commit-files.js';
import { isDependencyFile } from '../../task/paths.js';
import { readTexts } from '../check/source-text.js';
import { SETTING_COMMENTS } from '../scaffold.js';
import type { TaskDraft, TaskSettings } from '../write.js';
import { type Detection, detectTests } from './detect.js';
import type { Commit, History } from './history.js';
import { draftPrompt, reviewPrompt } from './message.js';
import type { OwnSettings } from './own-settings.js';
import { type Split, UnfitCommit } from './split.js';

const NO_MESSAGE = 'Describe here what is wrong, and what should happen instead.';

/** A line of a manifest that names a version, or anything in a lock file. */
function changesDependencies({ path: file, added }: Change): boolean {
  if (!isDependencyFile(file)) return false;
  const lines = added.replace(/^\s*"?version"?\s*[:=].*/gm, '');
  return /lock|\.(sum|mod|txt)$/.test(file) ? lines.trim() !== '' : /[<>=~^]\d|": "(\d|workspace:)/.test(lines);
}

export function settingsOf(detected: Detection, own: OwnSettings): TaskSettings {
  const { format, public: publicCommand, hidden } = detected.settings?.tests ?? {};
  // Both suites have one format.
  const keepsPublic = (own.tests?.format ?? format) === format;
  const tests = { format, public: keepsPublic ? publicCommand : undefined, hidden, ...own.tests };
  if (tests.hidden === undefined) throw new UnfitCommit('no way to run its tests was found: give --test-command');
  const command = String(tests.hidden).replaceAll('{files}', () => shellLine(detected.files));
  const { toolchains, setup, env, build } = detected.settings ?? {};
  return { classification: 'internal', toolchains, setup, env, build, ...own, tests: { ...tests, hidden: command } };
}

export interface CommitDraft {
  draft: TaskDraft;
  runner: string | null;
  warnings: string[];
}

export async function draftTask(
  history: History,
  commit: Commit,
  id: string,
  split: Split,
  own: OwnSettings,
): Promise<CommitDraft> {
  const { store } = history;
  const { start, startFiles, hiddenFiles, changes } = split;
  const pathsOf = (files: readonly { path: string }[]): string[] => files.map((file) => file.path);
  const detected = await detectTests(
    new Project(store, startFiles, hiddenFiles),
    pathsOf(hiddenFiles),
    pathsOf(changes),
  );
  const isDetected = own.tests?.hidden === undefined;
  const settings = settingsOf(
    isDetected || detected.files.length > 0 ? detected : { ...detected, files: pathsOf(hiddenFiles) },
    own,
  );
  const prompt = draftPrompt(commit.message);
  const dependencies = pathsOf(changes.filter(changesDependencies));
  const warnings = [
    ...reviewPrompt(prompt, changes, await readTexts(store, hiddenFiles)),
    ...(dependencies.length > 0
      ? [`it changes dependencies (${listSome(dependencies)}), but setup installs the parent's: see --new-dependencies`]
      : []),
    ...split.warnings,
    ...(isDetected ? detected.warnings : []),
  ];
  const draft = {
    id,
    prompt: prompt || NO_MESSAGE,
    heading: `Made from the commit ${commit.sha} of ${history.name}.`,
    settings: { ...settings, origin: { source: 'history' as const, group: commit.sha } },
    comments: SETTING_COMMENTS,
    repo: filesOfCommit(store, start),
    hiddenFiles:
      hiddenFiles.length === 0 ? [] : filesOfCommit(store, await store.commit(null, () => ({ put: hiddenFiles }))),
    solution: split.patch,
  };
  return { draft, runner: isDetected ? detected.runner : null, warnings };
}
