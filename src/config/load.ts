import { homedir } from 'node:os';
import path from 'node:path';
import { InputError } from '../common/errors.js';
import { spellDuration, spellSize } from '../common/units.js';
import { parseUserYaml, readUserText, validate } from '../common/user-files.js';
import { spellPeriod } from './protection-schema.js';
import { type Config, configSchema } from './schema.js';

const DEFAULT_FILE = 'trialbox.yaml';

export interface LoadedConfig {
  /** Its paths are absolute. */
  config: Config;
  /** The folder of the file, or the current one if there is none. */
  dir: string;
  /** Absent if there is none. */
  file?: string;
}

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));

/** A path as a config spells it: from the config's folder, or with "~/" from the home folder. */
export function resolvePlace(configDir: string, place: string): string {
  return path.resolve(configDir, place.replace(/^~(?=\/)/, homedir));
}

/** Where the config is, or would be. */
export const configPath = (file: string = DEFAULT_FILE): string => path.resolve(file);

/** With no `file`, reads ./trialbox.yaml if there is one: every key has a default. */
export async function loadConfig(file?: string): Promise<LoadedConfig> {
  const name = file ?? DEFAULT_FILE;
  const text = await readUserText(name);
  if (text === null && file !== undefined)
    throw new InputError(`${file} is missing.`, 'Check the path after --config.');
  const config = parseUserYaml(text ?? '', name, configSchema);
  const dir = path.dirname(path.resolve(name));
  const absolute = (place: string): string => resolvePlace(dir, place);
  return {
    dir,
    ...(text !== null && { file: path.resolve(name) }),
    config: {
      ...config,
      tasks: absolute(config.tasks),
      hiddenTests: absolute(config.hiddenTests),
      runs: absolute(config.runs),
      ...(config.signing && { signing: { key: absolute(config.signing.key) } }),
      agents: mapValues(config.agents, (agent) => ({
        ...agent,
        ...(agent.kit && { kit: absolute(agent.kit) }),
        ...(agent.module && { module: absolute(agent.module) }),
        ...(agent.instructions && { instructions: absolute(agent.instructions) }),
        ...(agent.files && { files: mapValues(agent.files, absolute) }),
        ...(agent.skills && { skills: agent.skills.map(absolute) }),
      })),
    },
  };
}

export interface Places {
  /** The config file. By default ./trialbox.yaml, if there is one. */
  config?: string | undefined;
  /** The folder of runs, in place of the config's. */
  runs?: string | undefined;
}

export async function runsFolder({ config, runs }: Places): Promise<string> {
  return runs === undefined ? (await loadConfig(config)).config.runs : path.resolve(runs);
}

/** A config as its file would spell it. `readConfigDocument` gives it back. */
export function configDocument(config: Config): Record<string, unknown> {
  const { sandbox, budget, caps, watchdog, models, pause, retention } = config;
  return {
    ...config,
    sandbox: { ...sandbox, memory: spellSize(sandbox.memory), disk: spellSize(sandbox.disk) },
    budget: { ...budget, time: spellDuration(budget.time) },
    caps: { ...caps, patch: spellSize(caps.patch), output: spellSize(caps.output), line: spellSize(caps.line) },
    watchdog: { ...watchdog, exitGrace: spellDuration(watchdog.exitGrace) },
    models: mapValues(models, (model) => ({ ...model, startTimeout: spellDuration(model.startTimeout) })),
    pause: spellDuration(pause),
    ...(retention && { retention: mapValues(retention, (ms) => (ms === undefined ? ms : spellPeriod(ms))) }),
  };
}

export function readConfigDocument(document: unknown, source: string): Config {
  return validate(configSchema, document, () => source);
}
