// The cache of what setups have left.
import { chmod, chown, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { cachedFolder } from '../../common/cache.js';
import { HostError } from '../../common/errors.js';
import { LIMITS, textOrNothing } from '../../common/limited-read.js';
import { parseJson, sha256 } from '../../common/text.js';
import { TOOLS } from '../../ecosystems/ecosystems.js';
import { GUEST } from '../../guest/protocol.js';
import { makeFreshRepo } from '../../repo/fresh-repo.js';
import type { StoredEntry } from '../../repo/git-store.js';
import { filesOfArchive } from '../../repo/incoming-files.js';
import { type SandboxSpec, readsSchema } from '../../sandbox/sandbox.js';
import { matcherFor } from '../paths.js';
import type { Task } from '../task.js';
import { readCredentials, secretNames } from './grants.js';
import { KeptTree, inWorkspace } from './kept-tree.js';
import { linkTwins } from './link-twins.js';
import { type SetupJob, runSetup } from './run-setup.js';
import { SecretScan } from './secret-scan.js';

/** Raise it when a cached result would no longer be made or read the same way. */
const METHOD = 1;

const paths = z.array(z.string());
const manifestSchema = z.object({
  /** Covers every kept byte. */
  digest: z.string(),
  /** These four are paths from the root of the repo. */
  kept: paths,
  dropped: paths,
  changed: paths,
  writable: paths,
  /** Null if it may have read everything. */
  reads: readsSchema.nullish(),
  /** Every entry, by its path from the root of a sandbox. */
  entries: z.array(z.tuple([z.string(), z.union([z.number(), z.enum(['folder', 'link'])])])),
});

export interface Installed extends z.output<typeof manifestSchema> {
  /** The folder that stands for the root of a sandbox. */
  root: string;
}

export type InstallJob = Omit<SetupJob, 'inputs' | 'credentials' | 'source'> & {
  task: Task;
  /** It is removed when the run ends. */
  tempDir: string;
  /** Earlier installs, with which this one shares identical files as hard links. */
  earlier?: readonly Installed[];
};

export function inputsOf({ setup }: InstallJob, files: readonly StoredEntry[]): StoredEntry[] {
  const isInput = matcherFor(setup.inputs);
  return files.filter((file) => isInput(file.path));
}

/** All that a setup can know. Tasks that agree in this cannot tell their results apart, so they share one. */
export function keyOf({ task, setup, config, spec }: InstallJob, inputs: readonly (StoredEntry | string)[]): string {
  const { commands, keep, writable } = setup;
  const [node] = spec.runtime.id.split('/');
  const asked = [
    commands,
    keep,
    writable,
    [...setup.allow].sort(),
    task.spec.env,
    config.env,
    secretNames(setup, config),
    ...(task.spec.snapshot ? ['snapshot'] : []),
  ];
  return sha256(JSON.stringify([METHOD, inputs, asked, spec.image.id, node, process.arch]));
}

/** Packages may be private, so this folder keeps the host's other users out of what is mounted from inside it. */
export async function makePrivateRoot(dir: string, { engine }: SandboxSpec): Promise<string> {
  const root = path.join(dir, 'private');
  await mkdir(root);
  await chmod(root, 0o700);
  if (engine.mountsAsUid !== undefined) await chown(root, engine.mountsAsUid, engine.mountsAsUid);
  return root;
}

async function fill(dir: string, job: InstallJob, files: readonly StoredEntry[]): Promise<void> {
  const { task, setup, spec } = job;
  job.onStatus(`Running the setup of ${task.id} (once)`);
  const credentials = await readCredentials(task, setup, job);
  const store = task.store.branchOff(path.join(job.tempDir, 'choice'));
  const commit = await store.commit(null, () => ({ put: files }));
  // Build tools ask git about the repo, which would count as reading every file of it.
  const committed = task.spec.snapshot ? [] : filesOfArchive(store.archive(commit));
  const { gitFolder } = await makeFreshRepo(path.join(job.tempDir, 'inputs'), committed, false);
  const inputs = { gitFolder, files: () => store.archive(commit) };

  const root = await makePrivateRoot(dir, spec);
  const tree = new KeptTree(root, new SecretScan(credentials), 2 * spec.limits.diskBytes);
  const leftovers = await runSetup({ ...job, source: task, inputs, credentials }, tree);

  for (const folder of [GUEST.workspace, GUEST.deps]) tree.makeFolder(folder.slice(1));
  const caches = leftovers.kept.flatMap((file) =>
    TOOLS.filter(({ folders }) => folders?.installed?.includes(path.basename(file))).flatMap(({ writable = [] }) =>
      writable.map((name) => `${file}/${name}`),
    ),
  );
  const writable = [...new Set([...caches, ...setup.writable.map((folder) => path.join(folder, '.'))])]
    .map((folder) => folder.replace(/\/$/, ''))
    .filter((folder) => leftovers.kept.some((kept) => folder.startsWith(`${kept}/`)))
    .filter((folder) => tree.makeFolder(inWorkspace(folder)));
  const manifest = { ...leftovers, writable, digest: tree.digest(), entries: [...tree.entries] };
  linkTwins({ root, entries: manifest.entries }, job.earlier ?? []);
  await writeFile(path.join(dir, 'manifest.json'), JSON.stringify(manifest), { mode: 0o600 });
}

/** The cached result for `key`, made now if there is none. A failure is never stored. */
export async function install(job: InstallJob, inputs: readonly StoredEntry[], key: string): Promise<Installed> {
  const dir = await cachedFolder('dependencies', key, (draft) => fill(draft, job, inputs));
  const text = textOrNothing(path.join(dir, 'manifest.json'), LIMITS.log);
  const manifest = manifestSchema.safeParse(parseJson(text)).data;
  if (manifest === undefined)
    throw new HostError(
      `The cached dependencies in ${dir} cannot be read.`,
      'Delete that folder: setup then runs again.',
    );
  return { ...manifest, root: path.join(dir, 'private') };
}
