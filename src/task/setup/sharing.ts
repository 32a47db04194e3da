// Two tasks share an install only if every file that the setup read is the same in both. So an install that was made
// for one task cannot hold the code that is the other's answer.
import path from 'node:path';
import { z } from 'zod';
import { cachedResult, isCached, storeResult } from '../../common/cache.js';
import { Once } from '../../common/once.js';
import { sha256 } from '../../common/text.js';
import { parentsOf } from '../../guest/parents.js';
import type { Reads } from '../../guest/protocol.js';
import type { StoredEntry } from '../../repo/git-store.js';
import { readsSchema } from '../../sandbox/sandbox.js';
import { isDependencyFile } from '../paths.js';
import { type InstallJob, type Installed, inputsOf, install, keyOf } from './installed.js';

const SECTION = 'setup-reads';

/** For each set of paths that a setup has been seen to read: the key of its result, by what those paths held. */
const indexSchema = z.array(z.object({ reads: readsSchema, results: z.record(z.string(), z.string()) }));
type Index = z.output<typeof indexSchema>;

/** A digest of the files that were read, and of the names in each folder that was listed or leads to one of them. */
function digestOf(inputs: readonly StoredEntry[], reads: Reads): string {
  const files = new Set(reads.files);
  const folders = new Set(['', ...reads.folders, ...reads.files.flatMap(parentsOf)]);
  const seen = new Set<string>();
  for (const { path: file, mode, blob } of inputs) {
    if (files.has(file)) seen.add(`${mode} ${blob} ${file}`);
    for (let end = file.length; end > 0;) {
      const start = file.lastIndexOf('/', end - 1);
      if (folders.has(file.slice(0, Math.max(start, 0)))) seen.add(file.slice(0, end));
      end = start;
    }
  }
  return sha256([...seen].join('\0'));
}

/** The tasks that have the same commands, variables and image. */
interface Family {
  index: Index;
  /** Its setups run one at a time, since the next task may be able to reuse the result. */
  queue: Promise<unknown>;
  failures: { reads: Reads; digest: string; error: unknown }[];
}

const readIndex = (id: string): Promise<Index> => cachedResult(SECTION, id, indexSchema, () => Promise.resolve([]));

export class SharedInstalls {
  private readonly families = new Once<Family>();
  /** By key. It also holds the installs that are under way or have failed. */
  private readonly installs = new Map<string, Promise<Installed>>();
  /** The first and the latest install, which a new one is likeliest to have files in common with. */
  private readonly earlier: Installed[] = [];

  async for(job: InstallJob): Promise<Installed> {
    const { setup, task } = job;
    if (setup.onSnapshot && task.shared && task.solution) {
      const installed = await this.on(job, task.shared.snapshotFiles);
      // A snapshot holds the answer, which only a setup that has read it can leave behind. A list of dependencies is no answer.
      const secret = new Set([...task.solution.changes, ...task.hiddenFiles].map((file) => file.path));
      if (installed.reads?.files.every((file) => !secret.has(file) || isDependencyFile(file))) return installed;
    }
    return this.on(job, task.files);
  }

  private async on(job: InstallJob, files: readonly StoredEntry[]): Promise<Installed> {
    const inputs = inputsOf(job, files);
    // A check for a file's existence is not seen as a read, so tasks must have the same paths too. Tasks that start
    // from snapshots are exempt: they are taken to be states of one repo, which agree in such files.
    const id = keyOf(job, job.task.spec.snapshot ? [] : inputs.map((file) => file.path));
    const family = await this.families.of(id, async () => ({
      index: await readIndex(id),
      queue: Promise.resolve(),
      failures: [],
    }));
    const shared = (): string | undefined =>
      family.index
        .flatMap(({ reads, results }) => results[digestOf(inputs, reads)] ?? [])
        .find((key) => isCached('dependencies', key));
    const known = shared();
    if (known !== undefined) return this.once(job, inputs, known);

    const turn = family.queue.then(async () => {
      const key = shared();
      if (key !== undefined) return this.once(job, inputs, key);
      const failure = family.failures.find(({ reads, digest }) => digestOf(inputs, reads) === digest);
      if (failure) throw failure.error;
      return this.installAndNote(job, inputs, id, family);
    });
    family.queue = turn.catch(() => undefined);
    return turn;
  }

  private async installAndNote(job: InstallJob, inputs: StoredEntry[], id: string, family: Family): Promise<Installed> {
    const key = keyOf(job, inputs);
    const onFailure = (error: unknown, reads: Reads): void =>
      void family.failures.push({ reads, error, digest: digestOf(inputs, reads) });
    const installed = await this.once({ ...job, onFailure }, inputs, key);
    const { reads } = installed;
    if (!reads) return installed;
    // Another process may have added to it.
    const index = await readIndex(id);
    const entry = index.find((one) => JSON.stringify(one.reads) === JSON.stringify(reads)) ?? { reads, results: {} };
    entry.results[digestOf(inputs, reads)] = key;
    family.index = [...new Set([...index, entry])];
    await storeResult(SECTION, id, family.index);
    return installed;
  }

  private once(job: InstallJob, inputs: StoredEntry[], key: string): Promise<Installed> {
    const own = { ...job, tempDir: path.join(job.tempDir, 'setups', key), earlier: this.earlier };
    const installing =
      this.installs.get(key) ??
      install(own, inputs, key).then((installed) => {
        this.earlier.splice(1, this.earlier.length, installed);
        return installed;
      });
    this.installs.set(key, installing);
    return installing;
  }
}
