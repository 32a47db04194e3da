// Checks and copies the files of a shard, which may have come from another machine.
import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { readTree } from '../bundle/integrity/tree.js';
import { RUN_FILES, SUMS, TRIAL_FILES, isSumsFile } from '../bundle/layout.js';
import type { Bundle } from '../bundle/reader.js';
import { sumsIn } from '../bundle/run-folder.js';
import { sumOfFile } from '../common/file-sum.js';
import { type FolderWriter, makePrivateDir } from '../bundle/writer.js';
import { InputError } from '../common/errors.js';

const COPY_AGAIN = 'Copy the shard again, or leave it out and let "trialbox resume" run its trials.';

/** Paths relative to `root`. A link is refused: it could bring any file of this machine into the merged run. */
function walk(root: string, dir: string = ''): { files: string[]; folders: string[] } {
  const { files, folders, others } = readTree(path.join(root, dir));
  const fromRoot = (names: Set<string>): string[] =>
    [...names].map((name) => path.join(dir, name)).filter((name) => name.split(path.sep)[0] !== RUN_FILES.claims);
  const [other] = fromRoot(others);
  if (other !== undefined) throw new InputError(`${path.join(root, other)} is a link or a special file.`, COPY_AGAIN);
  return { files: fromRoot(files), folders: [dir, ...fromRoot(folders)] };
}

export function assertPlainFiles(runDir: string): void {
  walk(runDir);
}

/** A claim on a trial that has ended was left by a process that died just then, and does no harm. */
function assertAtRest({ runDir, trials }: Bundle): void {
  const dir = path.join(runDir, RUN_FILES.claims);
  const ended = new Set(trials.filter(({ outcome }) => outcome !== 'interrupted').map(({ id }) => id));
  if (!existsSync(dir) || readdirSync(dir).every((claim) => ended.has(path.parse(claim).name))) return;
  throw new InputError(
    `${runDir} is being worked on, or its process was killed.`,
    'Wait for it, or finish it with "trialbox resume".',
  );
}

/** Checks each sum. The list must name the file `required`, and every file under `coveredFolder`. */
async function assertSums(dir: string, required: string, coveredFolder: string | null): Promise<void> {
  const sums = sumsIn(dir);
  const files = new Set(walk(dir).files);
  const isCovered = (name: string): boolean => coveredFolder !== null && name.startsWith(coveredFolder);
  const innerFolders = [...sums.keys()]
    .filter((name) => isCovered(name) && isSumsFile(name))
    .map((name) => path.dirname(name));
  for (const folder of innerFolders) {
    for (const [name, sum] of sumsIn(path.join(dir, folder))) sums.set(path.join(folder, name), sum);
  }
  const mustBeListed = [required, ...[...files].filter(isCovered)];
  const fail = (name: string, problem: string): never => {
    throw new InputError(`${path.join(dir, name)} ${problem}.`, COPY_AGAIN);
  };
  for (const name of mustBeListed) if (!sums.has(name)) fail(name, `is not in its ${SUMS}`);
  for (const [name, sum] of sums) {
    if (!files.has(name)) fail(name, 'is missing');
    if ((await sumOfFile(path.join(dir, name))) !== sum) fail(name, 'has changed since it was sealed');
  }
}

export async function assertIntact(bundle: Bundle): Promise<void> {
  const { runDir, trials, damaged } = bundle;
  assertAtRest(bundle);
  const [problem] = damaged.values();
  if (problem !== undefined) throw new InputError(problem);
  await assertSums(runDir, RUN_FILES.run, 'inputs/');
  const sealed = sumsIn(runDir);
  for (const { dir } of trials) {
    if (!sealed.has(path.relative(runDir, path.join(dir, SUMS))))
      throw new InputError(`${dir} is not in its run's ${SUMS}.`, 'Seal the shard with "trialbox resume".');
    await assertSums(dir, TRIAL_FILES.trial, null);
  }
}

/** Copies the folder `name` of a run, less the file `except`. Empty folders count: a task needs its hidden one. */
export async function copyFolder(runDir: string, name: string, to: FolderWriter, except?: string): Promise<void> {
  const { files, folders } = walk(runDir, name);
  for (const folder of folders) makePrivateDir(path.join(to.dir, folder));
  for (const file of files.filter((found) => found !== except)) {
    const source = path.join(runDir, file);
    // Whether a hidden test is executable is part of its task's digest.
    await to.copy(file, createReadStream(source), statSync(source).mode & 0o100 ? 0o700 : 0o600);
  }
}
