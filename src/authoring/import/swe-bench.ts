import path from 'node:path';
import { z } from 'zod';
import { InputError, messageOf } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { validate } from '../../common/user-files.js';
import { Project } from '../../ecosystems/detection.js';
import { ECOSYSTEMS, mayHoldInlineTests } from '../../ecosystems/ecosystems.js';
import { type Change, diff } from '../../repo/changes.js';
import { archiveOfCommit } from '../../repo/fresh-repo.js';
import type { GitStore } from '../../repo/git-store.js';
import { importFiles } from '../../repo/import-files.js';
import { filesOfArchive } from '../../repo/incoming-files.js';
import type { TaskSettings } from '../write.js';
import { type ImportCandidate, DOCKERFILE, IMAGE_NAME, type ImportContext, type ImportedTask } from './candidate.js';
import { filesOfEntries, newStore, under } from './files.js';
import { relinkedImage, takeStart } from './image-start.js';
import { notesOnLists } from './swe-bench-lists.js';
import { type RawRow, type SweBenchRow, readRows, rowSchema } from './swe-bench-rows.js';
import { besideImage, testsFor } from './swe-bench-tests.js';

const WORKDIR = '/testbed';

interface Start extends Pick<ImportedTask, 'otherFiles'> {
  commit: string;
  settings: Omit<TaskSettings, 'tests'>;
}

/** The image's /testbed holds the project's whole history, so it must not stay. */
async function startInImage(row: SweBenchRow, store: GitStore, context: ImportContext): Promise<Start> {
  const image =
    context.image ??
    row.image ??
    `swebench/sweb.eval.x86_64.${row.instance_id.replaceAll('__', '_1776_').toLowerCase()}`;
  if (!IMAGE_NAME.test(image)) throw new InputError(`${JSON.stringify(image)} cannot name an image.`);
  const source = { dockerfile: `FROM ${image}`, context: [] };
  const { commit, workdir } = await takeStart(context, store, { ...source, workdir: WORKDIR }, () =>
    Promise.resolve(),
  ).catch((error: unknown) => {
    throw new InputError(messageOf(error), 'Without its image, name a clone of the project with --repo.');
  });
  context.note(
    `The tests run as root and with a network in SWE-bench. Here they have neither, and only changes in ${WORKDIR} are graded.`,
  );
  const files = (await store.list(commit)).map((file) => file.path);
  const { env, imageSteps: steps } = besideImage(row, files);
  return {
    commit,
    settings: { dockerfile: DOCKERFILE, env },
    otherFiles: under(path.posix.dirname(DOCKERFILE), relinkedImage(source, { workdir, opensRootsHome: true, steps })),
  };
}

async function startInClone(
  row: SweBenchRow,
  store: GitStore,
  repo: string,
  { scratch, image, note, config, runsImages }: ImportContext,
): Promise<Start> {
  const commit = await importFiles(
    store,
    filesOfArchive(archiveOfCommit(repo, row.base_commit, path.join(scratch, 'clone'))),
  ).catch((error: unknown) => {
    throw new InputError(
      `${repo} does not give the commit ${row.base_commit}: ${messageOf(error).trim()}`,
      'Name a full clone of the project.',
    );
  });
  const files = (await store.list(commit)).map((file) => file.path);
  const project = { repo: row.repo, version: row.version, files, script: row.eval_script ?? '' };
  const { setup, image: suited } = ECOSYSTEMS.map(({ sweBench }) => sweBench?.inClone?.(project)).find(Boolean) ?? {};
  note(`A row does not say what its project needs, so ${setup ? '"setup" is a guess' : 'it has no "setup"'}.`);
  const chosen = image ?? (suited && config.sandbox.image === undefined && (await runsImages()) ? suited : undefined);
  if (suited && chosen === undefined)
    note(
      `SWE-bench runs it on what the image ${suited} has. Here it gets the sandbox's own, on which its tests may not work.`,
    );
  return { commit, settings: { ...(chosen && { image: chosen }), ...(setup && { setup }) } };
}

async function apply(
  store: GitStore,
  base: string,
  name: string,
  text: string,
): Promise<{ commit: string; changes: Change[] }> {
  const commit = await store.apply(base, Buffer.from(text.replace(/\n?$/, '\n'))).catch((error: unknown) => {
    throw new InputError(`Its ${name} does not apply: ${messageOf(error).trim()}`);
  });
  return { commit, changes: (await diff(store, base, commit)).changes };
}

async function readRow({ place, value }: RawRow, id: string, context: ImportContext): Promise<ImportedTask> {
  if (value === undefined) throw new InputError(`${place} is not valid JSON.`);
  const row = validate(rowSchema, value, () => place);
  const { note } = context;
  const store = await newStore(context.scratch);
  const { commit, settings, otherFiles } = await (context.repo === undefined
    ? startInImage(row, store, context)
    : startInClone(row, store, context.repo, context));
  const tested = await apply(store, commit, 'test_patch', row.test_patch);
  const fix = row.patch === undefined ? null : await apply(store, commit, 'patch', row.patch);

  // Tests may lie inside the sources. There they go with the reference fix, and the verifier finds them.
  const isInline =
    fix !== null && tested.changes.every(({ path: file }) => mayHoldInlineTests(file) && /(^|\/)src\//.test(file));
  const solved = isInline ? await apply(store, fix.commit, 'test_patch', row.test_patch) : fix;
  const hidden = isInline ? [] : tested.changes.flatMap(({ after }) => after ?? []);
  const fixed = fix?.changes.map((change) => change.path) ?? [];
  const shared = hidden.map((entry) => entry.path).filter((file) => fixed.includes(file));
  if (shared.length > 0)
    throw new InputError(
      `Its patch and its test_patch both change ${listSome(shared)}, which cannot be hidden and also be fixed.`,
    );

  const deleted = tested.changes.filter(({ after }) => after === null).map((change) => change.path);
  if (deleted.length > 0) note(`Its test_patch deletes ${listSome(deleted)}, which stays here.`);
  if (fix === null) note('It has no patch, so the task is unchecked.');
  if (/https?:/.test(JSON.stringify(row.image_assets) ?? '')) note('Its pictures (image_assets) are not fetched.');
  if (!context.check || fix === null)
    note(
      "The tests that count are measured. An import with --check compares them with the row's FAIL_TO_PASS and PASS_TO_PASS.",
    );
  const startFiles = await store.list(commit);
  const all = new Set((await store.list(tested.commit)).map((entry) => entry.path));
  return {
    id,
    prompt: `${row.problem_statement.replace(/\r\n?/g, '\n')}\n\n---\n\nResolve this issue in the repository that you are in.`,
    settings: {
      classification: 'internal',
      ...settings,
      tests: testsFor(row, { all, hidden: hidden.map((entry) => entry.path), fixed }, note),
    },
    repo: await filesOfEntries(store, startFiles),
    otherFiles,
    hiddenFiles: await filesOfEntries(store, hidden),
    solution: solved && (await diff(store, commit, solved.commit)).patch,
    notesOnTests: solved
      ? (expected) => notesOnLists(row, expected, new Project(store, startFiles, hidden))
      : undefined,
  };
}

/** A task is named by its row's instance_id, which predictions need. */
export async function* findRows(file: string): AsyncGenerator<ImportCandidate> {
  let number = 0;
  for await (const row of readRows(file)) {
    number++;
    const id = z.object({ instance_id: z.string().min(1) }).safeParse(row.value).data?.instance_id ?? `row-${number}`;
    yield { id, source: row.place, read: (context) => readRow(row, id, context) };
  }
}
