// Fills compilers' caches once, in a sandbox that never gets the project's code. So no cache can hold an answer.
import { createWriteStream, statSync } from 'node:fs';
import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { cachedFolder, cachedResult } from '../../common/cache.js';
import { LIMITS, textOrNothing } from '../../common/limited-read.js';
import { Once } from '../../common/once.js';
import { VERSION } from '../../common/package.js';
import { shellWord } from '../../common/shell.js';
import { parseJson, sha256 } from '../../common/text.js';
import { MiB } from '../../common/units.js';
import type { BuildCache, WarmPlan } from '../../ecosystems/build-cache.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { GUEST } from '../../guest/protocol.js';
import { filesOfCommit } from '../../repo/commit-files.js';
import { Sandbox, type SandboxSpec, type WarmCache, baseEnv } from '../../sandbox/sandbox.js';
import type { Snapshot } from '../snapshot.js';
import type { Task } from '../task.js';
import { makePrivateRoot } from './installed.js';

const CACHES = ECOSYSTEMS.flatMap(({ buildCache }) => buildCache ?? []);
const LONGEST_WARMING_MS = 20 * 60_000;
/** Each sandbox gets a copy, which must leave the task most of its room. */
const SHARE_OF_ROOM = 0.25;
const LARGEST_READ = 4 * MiB;

const noteSchema = z.object({ folder: z.string(), coldMs: z.number() });

interface Use {
  cache: BuildCache;
  dir: string;
  call: string;
}

function usesIn({ spec: { tests } }: Task): Use[] {
  return CACHES.flatMap((cache) => {
    const found = cache.usedBy.exec(tests.public ?? '') ?? cache.usedBy.exec(tests.hidden);
    if (found === null) return [];
    const [, , dir = '.'] = /\bcd (['"]?)([^;&'"]+?)\1 && $/.exec(found.input.slice(0, found.index)) ?? [];
    return { cache, dir, call: found[0] };
  });
}

/** Tasks that share their snapshot's dependencies share the build of those too. */
const snapshotOf = ({ spec, shared }: Task): Snapshot | undefined =>
  spec.setup === undefined || spec.setup.onSnapshot ? shared?.snapshot : undefined;

async function planFor(task: Task, { cache, dir, call }: Use, spec: SandboxSpec): Promise<WarmPlan | null> {
  const files = new Map<string, string>();
  if (cache.reads) {
    const { store, commit } = (await snapshotOf(task)?.imported()) ?? { store: task.store, commit: task.repo.commit };
    for await (const { path: file, content } of filesOfCommit(store, commit, LARGEST_READ))
      if (cache.reads.test(file)) files.set(file, content.toString());
  }
  const plan = cache.plan({ files, dir, call, env: { ...baseEnv(spec.image), ...spec.env } });
  return plan && { ...plan, script: `cd ${shellWord(dir)} || exit\n${plan.script}` };
}

/** Leaves `dir` empty if there is nothing to keep, so that it is not tried again. */
async function fill(dir: string, plan: WarmPlan, spec: SandboxSpec, signal: AbortSignal): Promise<void> {
  const sandbox = await Sandbox.prepare(spec);
  const stop = AbortSignal.any([signal, AbortSignal.timeout(LONGEST_WARMING_MS)]);
  const kill = (): void => void sandbox.killAll(0);
  stop.addEventListener('abort', kill);
  try {
    await sandbox.load(async function* () {
      // The end of a tar. With no archive at all, the dependencies would be left out.
      yield await Promise.resolve(Buffer.alloc(1024));
    });
    const files = Object.entries(plan.files).map(([file, text]) => [path.join(GUEST.workspace, file), text] as const);
    await sandbox.writeFiles(Object.fromEntries(files));
    signal.throwIfAborted();
    const place = path.resolve(GUEST.workspace, plan.folder);
    const script = `(${plan.script}\n); [ -d ${shellWord(place)} ]`;
    const { exitCode, oomKilled, wallMs } = await sandbox.exec({ argv: ['/bin/sh', '-c', script] });
    signal.throwIfAborted();
    if (exitCode !== 0 || oomKilled) return;
    const [folder, mounted] = [
      path.relative(GUEST.workspace, place),
      path.join(await makePrivateRoot(dir, spec), 'cache'),
    ];
    const archive = path.join(mounted, 'cache.tar');
    await mkdir(mounted);
    await pipeline(sandbox.pack([folder]), createWriteStream(archive));
    await Promise.all([mounted, archive].map((one) => chmod(one, 0o755)));
    const { diskBytes, memoryBytes } = spec.limits;
    if (statSync(archive).size > SHARE_OF_ROOM * Math.min(diskBytes, memoryBytes)) await rm(archive);
    else await writeFile(path.join(dir, 'note.json'), JSON.stringify({ folder, coldMs: Math.round(wallMs) }));
  } catch (error) {
    signal.throwIfAborted();
    // What brings this sandbox down only leaves the trials cold.
    if (!(await sandbox.postmortem()).oomKilled) throw error;
  } finally {
    stop.removeEventListener('abort', kill);
    await sandbox.destroy();
  }
}

export class BuildCaches {
  private readonly filled = new Once<WarmCache | null>();

  constructor(private readonly options: { signal: AbortSignal; onStatus(line: string): void }) {}

  /** `spec` has the task's dependencies. A scenario gets none, since it decides what the agent's home holds. */
  async for(task: Task, spec: SandboxSpec): Promise<WarmCache[]> {
    const caches: WarmCache[] = [];
    for (const use of task.spec.scenario ? [] : usesIn(task)) {
      const plan = (): Promise<WarmPlan | null> => planFor(task, use, spec);
      const digest = (): Promise<string | null> => plan().then((one) => one && sha256(JSON.stringify(one)));
      const place = [VERSION, spec.image.id, spec.env, spec.dependencies?.id, spec.limits];
      const facts = [place, snapshotOf(task)?.sum ?? task.repo.commit, use.dir, use.call];
      const id = await (use.cache.reads ? cachedResult('build-plans', facts, z.string().nullable(), digest) : digest());
      if (id === null) continue;
      const key = sha256(JSON.stringify([place, id]));
      const cache = await this.filled.of(key, async () => {
        const dir = await cachedFolder('builds', key, async (draft) => {
          this.options.onStatus(`Compiling the libraries of ${task.id} (once)`);
          const made = await plan();
          if (made) await fill(draft, made, spec, this.options.signal);
        });
        const note = noteSchema.safeParse(parseJson(textOrNothing(path.join(dir, 'note.json'), LIMITS.record))).data;
        if (note === undefined) return null;
        const target = `${GUEST.builds}/${key.slice(0, 12)}`;
        return { ...note, archive: `${target}/cache.tar`, mount: { source: path.join(dir, 'private/cache'), target } };
      });
      if (cache) caches.push(cache);
    }
    return caches;
  }
}
