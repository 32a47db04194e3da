// What a run began with, read back: from its bundle, or else from the original files, if their digests match.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { ContentReader } from '../bundle/content.js';
import { parseDocument } from '../bundle/documents.js';
import { storedTaskFolders } from '../bundle/inputs.js';
import { RUN_FILES, gradeDir } from '../bundle/layout.js';
import type { Bundle } from '../bundle/reader.js';
import { recipientsOf, runSchema } from '../bundle/run-schema.js';
import { restoreCommands, withheldPlaces } from '../bundle/withheld.js';
import { InputError } from '../common/errors.js';
import { listSome } from '../common/text.js';
import { loadConfig, readConfigDocument } from '../config/load.js';
import { applyOverrides } from '../config/overrides.js';
import type { Config } from '../config/schema.js';
import { ENGINE_NAMES } from '../sandbox/engines.js';
import { type TaskFolders, type TaskSource, loadTask } from '../task/load.js';
import { keylessDocument, withServeKeys } from './run-record.js';

export interface InputOptions {
  content: ContentReader;
  /** In place of the one that the run began with. */
  configFile?: string | undefined;
}

export const orIdentity = ({ run }: Bundle): string =>
  recipientsOf(run).length > 0 ? ' Or read the stored copy with --identity.' : '';

const sandboxSchema = z.looseObject({ engine: z.string() });
const isEngineChoice = (name: string): boolean => ['auto', ...ENGINE_NAMES].includes(name);

/** An engine that this build lacks reads as the default, so take the engine from `storedEngine` or `requestedEngine`. */
function readStoredConfig(document: Record<string, unknown>, runDir: string): Config {
  const sandbox = sandboxSchema.safeParse(document.sandbox).data;
  const isLacking = sandbox !== undefined && !isEngineChoice(sandbox.engine);
  return readConfigDocument(
    isLacking ? { ...document, sandbox: { ...sandbox, engine: undefined } } : document,
    path.join(runDir, RUN_FILES.run),
  );
}

/** As run.json shows it, which may be with digests in place of commands. */
export function shownConfig({ runDir, run }: Bundle): Config {
  return readStoredConfig(run.config, runDir);
}

/**
 * For new work on a run's patches. The limits are the run's own. The folders and all that is granted come from this
 * machine's config, since the run may be old or someone else's.
 */
export function configForPatches(bundle: Bundle, own: Config, engine: string = storedEngine(bundle)): Config {
  const stored = applyOverrides(shownConfig(bundle), { sandbox: engine });
  const { tasks, hiddenTests, setup } = own;
  const sandbox = { ...stored.sandbox, clearance: own.sandbox.clearance };
  return { ...stored, tasks, hiddenTests, setup, sandbox, runs: path.dirname(bundle.runDir) };
}

function usableEngine(name: string, runId: string): string {
  if (isEngineChoice(name)) return name;
  throw new InputError(
    `The run ${runId} used the engine "${name}", which this trialbox lacks.`,
    'Update trialbox, or choose another engine with --sandbox.',
  );
}

/** Never `auto`, which would move the rest of a run to another engine just because the first is down. */
export function storedEngine({ run }: Bundle): string {
  return usableEngine(run.engine.name, run.id);
}

/** As the run's config names it, which may be `auto`. */
export function requestedEngine({ run }: Bundle): string {
  return usableEngine(sandboxSchema.safeParse(run.config.sandbox).data?.engine ?? 'auto', run.id);
}

/** The run's config, with the commands that run.json withholds put back. */
export async function storedConfig(
  bundle: Bundle,
  { content, configFile = bundle.run.configFile }: InputOptions,
): Promise<Config> {
  const { runDir, run } = bundle;
  let document = run.config;
  const missing = (): string[] => withheldPlaces(document);
  if (missing().length > 0) {
    const copy = path.join(runDir, RUN_FILES.config);
    document = restoreCommands(document, parseDocument(copy, await content.text(copy), runSchema.shape.config) ?? {});
  }
  if (missing().length > 0 && configFile !== undefined && existsSync(configFile))
    document = restoreCommands(document, keylessDocument((await loadConfig(configFile)).config));
  if (missing().length > 0) {
    const noMatch = configFile === undefined ? 'no config file has a match' : `${configFile} has no match`;
    throw new InputError(
      `run.json has only a digest of ${listSome(missing())}, and ${noMatch} for it.`,
      `Name the config that the run began with, with --config.${orIdentity(bundle)}`,
    );
  }
  return withServeKeys(readStoredConfig(document, runDir));
}

/** As its latest regrade had it, or else as the run did. Null if that copy is encrypted or gone. */
export async function storedTask(
  { runDir, regrades = [] }: Bundle,
  id: string,
  content: ContentReader,
  tempDir: string,
): Promise<TaskSource | null> {
  const latest = regrades.findLast(({ tasks }) => tasks.some((task) => task.id === id));
  const folders = await storedTaskFolders(latest ? gradeDir(runDir, latest.grade) : runDir, id, content, tempDir);
  return folders && loadTask(folders, id);
}

/** The caller must check its digest. */
export async function originalTask(
  bundle: Bundle,
  id: string,
  began: TaskFolders,
  configFile: string | undefined,
): Promise<TaskSource> {
  const folders = configFile === undefined ? [began] : [began, (await loadConfig(configFile)).config];
  const found = folders.find(({ tasks }) => existsSync(path.join(tasks, id)));
  if (found) return loadTask(found, id);
  throw new InputError(
    `The bundle's copy of the task "${id}" is encrypted or pruned, and ${path.join(began.tasks, id)} is missing.`,
    `Restore that folder, or name a config that has the task with --config.${orIdentity(bundle)}`,
  );
}
