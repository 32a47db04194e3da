// What a config adds to an agent from files: its instructions, its home folder, its skills and its MCP servers.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../common/errors.js';
import { sumOfFile } from '../common/file-sum.js';
import { sha256 } from '../common/text.js';
import { readUserText } from '../common/user-files.js';
import { GUEST } from '../guest/protocol.js';
import type { Mount, ShowStatus } from '../sandbox/engine.js';
import type { Agent, McpServer } from './agent.js';
import type { KitOptions } from './kits.js';
import { snapshotKit } from './own-kit.js';
import { type Kit, installPinned, withProgramsOf } from './packages.js';

export interface Variant {
  /** Covers the contents of all of it, and of the agent's module, wherever they lie. */
  digest: string;
  instructions: string | null;
  mounts: Mount[];
  /** From a mount to the home folder, where the agent may change it. */
  copies: { from: string; to: string }[];
  mcp: Record<string, McpServer>;
}

async function readInstructions({ name, config }: Agent): Promise<string | null> {
  if (config.instructions === undefined) return null;
  const text = await readUserText(config.instructions);
  if (text !== null) return text;
  throw new InputError(`agents.${name}.instructions: there is no file ${config.instructions}.`, 'Check the path.');
}

/** Each as its key in the config, its place on the host, and its place in the home folder. */
function homeFilesOf({ name, kind, config }: Agent): [key: string, source: string, place: string][] {
  const skills = config.skills ?? [];
  const lacking = skills.find((folder) => !existsSync(path.join(folder, 'SKILL.md')));
  if (lacking !== undefined)
    throw new InputError(`agents.${name}.skills: ${lacking} has no SKILL.md.`, "Name each skill's own folder.");
  const files = Object.entries(config.files ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    ...files.map(([place, source]): [string, string, string] => ['files', source, place.replace(/^~\//, '')]),
    ...skills.map((source): [string, string, string] => [
      'skills',
      source,
      `${kind.skills?.folder}/${path.basename(source)}`,
    ]),
  ];
}

/** Null if the config adds no file to this agent. */
export async function prepareVariant(agent: Agent, onStatus: ShowStatus, own: KitOptions): Promise<Variant | null> {
  const { name, config } = agent;
  const instructions = await readInstructions(agent);
  const variant: Omit<Variant, 'digest'> = { instructions, mounts: [], copies: [], mcp: {} };
  const parts: string[][] = [];
  const mount = (what: string, { dir, digest }: Kit): string => {
    const target = `${GUEST.variant}/${variant.mounts.length}`;
    variant.mounts.push({ source: dir, target });
    parts.push([what, digest]);
    return target;
  };
  for (const [key, source, place] of homeFilesOf(agent)) {
    const from = mount(place, await snapshotKit(`agents.${name}.${key}`, source, { ...own, isHandedOver: true }));
    variant.copies.push({ from, to: path.posix.join(GUEST.home, place) });
  }
  for (const [server, { package: pinned, command, env = {} }] of Object.entries(config.mcp ?? {})) {
    const folder = pinned && mount(`mcp ${server}`, await installPinned(pinned, onStatus, own.arch));
    const [program = '', ...args] = folder ? withProgramsOf(folder, command) : command;
    variant.mcp[server] = { command: program, args, env };
  }
  if (instructions !== null) parts.push(['instructions', instructions]);
  if (config.module !== undefined) parts.push(['module', await sumOfFile(config.module)]);
  return parts.length > 0 || config.mcp ? { ...variant, digest: sha256(JSON.stringify(parts)) } : null;
}
