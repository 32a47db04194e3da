// `init`: looks at this machine, asks, and only then writes.
import { constants, existsSync } from 'node:fs';
import { copyFile, mkdir, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ExplainedError, HostError, InputError, messageOf } from '../common/errors.js';
import { parseUserYaml } from '../common/user-files.js';
import { copySchemas, schemaLine } from '../config/editor-schemas.js';
import { configSchema } from '../config/schema.js';
import { agentStep, assertAgents } from './agent-step.js';
import { auditStep } from './audit-step.js';
import { foldersStep } from './folders-step.js';
import { engineStep, gpuStep } from './host-steps.js';
import { modelStep } from './model-step.js';
import type { Answers, ConfigSection, WizardStep, StepContext } from './step.js';

/** In the order of the questions, which is also that of the file. */
const STEPS: readonly WizardStep[] = [engineStep, gpuStep, modelStep, agentStep, foldersStep, auditStep];

const HEADING = '# Paths are relative to this file. Every key has a default: see docs/config.md of trialbox.';

export interface InitResult {
  config: string;
  /** The copy of the config that was replaced. */
  backup: string | null;
  /** Every file and folder that was written. */
  written: string[];
  /** Why `run` would not work yet. */
  problems: string[];
  facts: Record<string, unknown>;
}

/** Before any question, so that no answer is given in vain. */
function checkAnswers({ agent = [], model = [], apiKeyEnv, modelUrl }: Answers): void {
  assertAgents(agent);
  if (model.includes('')) throw new InputError('--model has an empty name.', 'Give the name that the server uses.');
  if (apiKeyEnv !== undefined && modelUrl === undefined)
    throw new InputError('--api-key-env does not say which server may have the key.', 'Add --model-url.');
}

async function mayReplace({ file, dialog }: StepContext, force: boolean): Promise<boolean> {
  const stats = await stat(file).catch(() => null);
  if (stats === null) return false;
  if (!stats.isFile()) throw new InputError(`${file} is not a file.`, 'Name a file after --config.');
  if (force || (await dialog.confirm(`${path.basename(file)} is there already. Replace it, and keep a copy?`, false)))
    return true;
  throw new InputError(
    `${file} is there already, and nothing was changed.`,
    'Add --force to replace it and keep a copy, or name another file with --config.',
  );
}

async function backUp(file: string): Promise<string> {
  let copy = `${file}.bak`;
  for (let number = 2; existsSync(copy); number++) copy = `${file}.${number}.bak`;
  await copyFile(file, copy, constants.COPYFILE_EXCL);
  return copy;
}

/** Makes `dir` and runs `write`. A failure of either becomes an error that names the folder. */
export async function writingIn<T>(dir: string, write: () => Promise<T>): Promise<T> {
  try {
    await mkdir(dir, { recursive: true });
    return await write();
  } catch (error) {
    if (error instanceof ExplainedError) throw error;
    throw new HostError(`init cannot write in ${dir}: ${messageOf(error)}`, 'Check its permissions and free space.');
  }
}

export async function initProject(context: StepContext, { force = false } = {}): Promise<InitResult> {
  const { file, answers } = context;
  const dir = path.dirname(file);
  checkAnswers(answers);
  const isReplacing = await mayReplace(context, force);
  const parts: ConfigSection[] = [];
  const facts = (): ConfigSection['facts'] => Object.fromEntries(parts.flatMap((part) => Object.entries(part.facts)));
  for (const step of STEPS) parts.push(await step(context, facts()));

  const blocks = [[schemaLine(dir, file, 'trialbox'), HEADING], ...parts.map(({ lines }) => lines)];
  const text = `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
  parseUserYaml(text, 'The new config', configSchema);

  return writingIn(dir, async () => {
    const written = await copySchemas(dir);
    for (const part of parts) written.push(...((await part.write?.()) ?? []));
    // The config comes last, so that an init which fails can simply be run again.
    const backup = isReplacing ? await backUp(file) : null;
    await writeFile(file, text, { flag: isReplacing ? 'w' : 'wx' });
    return {
      config: file,
      backup,
      written: [file, ...written],
      problems: parts.flatMap(({ problem }) => problem ?? []),
      facts: facts(),
    };
  });
}
