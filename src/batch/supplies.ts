// The files in the cache and in TMPDIR that a run's trials depend on. Someone may clear either while it runs.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { cachedFoldersInUse } from '../common/cache.js';
import { HostError } from '../common/errors.js';
import { FolderCensus } from '../common/folder-census.js';
import type { ReadyAgent, ReadyTask } from '../trial/context.js';

/** Ends a session. The next session makes the files again. */
export class SuppliesLostError extends HostError {
  constructor(readonly folder: string) {
    super(`Files that the run needs were removed from ${folder}.`);
  }
}

const isWithin = (place: string, dir: string): boolean => `${place}/`.startsWith(`${dir}/`);

function foldersOf({ task, spec }: ReadyTask): string[] {
  const parts = [spec.image, spec.dependencies, spec.verifier?.image, spec.verifier?.dependencies];
  const mounted = parts.flatMap((one) => one?.mounts ?? []).map(({ source }) => source);
  return [
    // A task's stores and archives lie side by side.
    path.dirname(task.store.dir),
    ...cachedFoldersInUse().filter((dir) => mounted.some((source) => isWithin(source, dir))),
  ];
}

/** The files that one trial needs. Both checks throw a SuppliesLostError. */
export interface TrialSupplies {
  /** Quick, and sees only whole folders go. */
  assertPresent(): void;
  assertWhole(): Promise<void>;
}

export class Supplies {
  private constructor(
    private readonly censuses: ReadonlyMap<string, FolderCensus>,
    private readonly needs: ReadonlyMap<object, string[]>,
    private readonly common: readonly string[],
  ) {}

  static async count(tasks: readonly ReadyTask[], agents: readonly ReadyAgent[]): Promise<Supplies> {
    const inCache = cachedFoldersInUse();
    const needs = new Map<object, string[]>([
      ...tasks.map((ready): [object, string[]] => [ready.task, foldersOf(ready)]),
      ...agents.map(({ agent, kit, variant }): [object, string[]] => {
        const mounted = [kit?.dir ?? '', ...(variant?.mounts ?? []).map(({ source }) => source)];
        return [agent, inCache.filter((dir) => mounted.some((source) => isWithin(source, dir)))];
      }),
    ]);
    // A program that makes several runs may have used others before.
    const common = cachedFoldersInUse('runtime').filter((dir) => existsSync(dir));
    const censuses = new Map<string, FolderCensus>();
    for (const dir of new Set([...common, ...[...needs.values()].flat()]))
      censuses.set(dir, await FolderCensus.take(dir));
    return new Supplies(censuses, needs, common);
  }

  of({ task }: ReadyTask, { agent }: ReadyAgent): TrialSupplies {
    const dirs = new Set([...this.common, ...(this.needs.get(task) ?? []), ...(this.needs.get(agent) ?? [])]);
    const censuses = [...dirs].flatMap((dir) => this.censuses.get(dir) ?? []);
    const assertPresent = (): void => {
      const gone = censuses.find(({ isGone }) => isGone);
      if (gone) throw new SuppliesLostError(gone.root);
    };
    return {
      assertPresent,
      assertWhole: async () => {
        assertPresent();
        for (const census of censuses) if (await census.lacksFiles()) throw new SuppliesLostError(census.root);
      },
    };
  }

  /** The cache assumes that a folder which exists is whole, so one that has lost files must go. */
  async removeIncomplete(): Promise<void> {
    for (const census of this.censuses.values())
      if (!census.isGone && (await census.lacksFiles())) await rm(census.root, { recursive: true, force: true });
  }
}
