// Kinds of agent that a config brings along. A module is host code.
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { InputError, messageOf } from '../common/errors.js';
import { validate } from '../common/user-files.js';
import type { Config } from '../config/schema.js';
import type { AgentKind } from './agent.js';
import { AGENT_KINDS, kindNameOf } from './agents.js';

const method = z.custom((value) => typeof value === 'function', 'must be a function');
const exportsSchema = z.object({
  default: z.looseObject(
    {
      model: z.enum(['required', 'optional', 'unused']),
      launch: method,
      kit: z.looseObject({ package: z.string(), version: z.string(), shellCall: method }).optional(),
      defaultTools: z.array(z.string()).optional(),
      createReader: method.optional(),
    },
    { error: 'must be exported, and be an AgentKind' },
  ),
});

async function load(name: string, file: string): Promise<AgentKind> {
  if (!existsSync(file)) throw new InputError(`agents.${name}.module: there is no file ${file}.`, 'Check the path.');
  const loaded = (await import(pathToFileURL(file).href).catch((error: unknown) => {
    throw new InputError(
      `${file} cannot be loaded: ${messageOf(error)}.`,
      'It must be a module that Node.js can import.',
    );
  })) as { default: AgentKind };
  validate(exportsSchema, loaded, () => file);
  return loaded.default;
}

/** `kinds`, and those of these agents' modules. The caller vouches that the user's own config names each module. */
export async function withModules(
  agents: Config['agents'],
  kinds: ReadonlyMap<string, AgentKind> = AGENT_KINDS,
): Promise<ReadonlyMap<string, AgentKind>> {
  const all = new Map(kinds);
  for (const [name, config] of Object.entries(agents)) {
    if (config.module === undefined) continue;
    const [kindName, kind] = [kindNameOf(name, config, AGENT_KINDS), await load(name, config.module)];
    // A bundle names the kind, so one name must never stand for two agents.
    if ((all.get(kindName) ?? kind) !== kind)
      throw new InputError(
        `agents.${name}.module: "${kindName}" is another kind of agent.`,
        'Give yours its own name.',
      );
    all.set(kindName, kind);
  }
  return all;
}

/** A run's folder may come from anywhere, so it has no say in what code is loaded. */
export function assertOwnModules(stored: Config['agents'], own: Config['agents']): void {
  const granted = new Set(Object.values(own).map(({ module }) => module));
  for (const [name, { module }] of Object.entries(stored)) {
    if (module === undefined || granted.has(module)) continue;
    throw new InputError(
      `The run's agent "${name}" is the module ${module}, which your config does not name.`,
      'Name the config that the run began with, with --config.',
    );
  }
}
