// What earlier runs on a repo made, dropped and were told, so that the next one goes on from there.
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { CLASSIFICATIONS } from '../../common/classifications.js';
import { InputError } from '../../common/errors.js';
import { escapeRegExp, parseJson } from '../../common/text.js';
import { readUserText } from '../../common/user-files.js';
import { type TaskFolders, loadTask } from '../../task/load.js';
import { ORIGIN_SOURCES } from '../../task/origin.js';

const source = z.enum(ORIGIN_SOURCES);
const ledgerSchema = z.object({
  /** The newest commit when a run last came to its end. */
  head: z
    .string()
    .regex(/^[\da-f]{40}$/)
    .optional(),
  classification: z.enum(CLASSIFICATIONS).optional(),
  /** Likely secrets that may stay, each as its kind and its file, and files that are left out for theirs. */
  kept: z.array(z.string()).default([]),
  leftOut: z.array(z.string()).default([]),
  made: z.record(z.string(), z.object({ source, groups: z.array(z.string()) })).default({}),
  dropped: z
    .record(
      z.string(),
      z.object({ source, group: z.string(), version: z.string(), reason: z.string(), detail: z.string() }),
    )
    .default({}),
});
export type SearchLedger = z.output<typeof ledgerSchema>;

/** It names the functions that have faults, so it lies among the hidden tests. */
export const ledgerPath = (hiddenTests: string, stem: string): string =>
  path.join(hiddenTests, '.from-repo', `${stem}.json`);

export async function readLedger(file: string): Promise<SearchLedger> {
  const { data } = ledgerSchema.safeParse(parseJson((await readUserText(file)) ?? '{}'));
  if (data === undefined)
    throw new InputError(`${file} is damaged.`, 'Delete it. No task is lost, but what was dropped is tried again.');
  return data;
}

/** Enters the repo's tasks that the ledger lacks, as after a crash, or if it was deleted. */
export async function adoptTasks({ made }: SearchLedger, folders: TaskFolders, stem: string): Promise<void> {
  const isOwn = new RegExp(`^${escapeRegExp(stem)}-((rebuild|bug)-)?[\\da-f]+$`);
  const ids = existsSync(folders.tasks) ? readdirSync(folders.tasks) : [];
  for (const id of ids.filter((one) => isOwn.test(one) && !made[one])) {
    const { origin } = (await loadTask(folders, id)).spec;
    if (origin?.group) made[id] = { source: origin.source, groups: [origin.group] };
  }
}

export function saveLedger(file: string, ledger: SearchLedger): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, `${JSON.stringify(ledger, null, 2)}\n`);
  renameSync(`${file}.${process.pid}`, file);
}
