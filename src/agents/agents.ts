import { InputError } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import { spelledAs, suggest } from '../common/text.js';
import type { AgentConfig } from '../config/schema.js';
import type { Agent, AgentKind } from './agent.js';
import { builtin } from './builtin.js';
import { codex } from './codex.js';
import { opencode } from './opencode.js';
import { qwenCode } from './qwen-code.js';
import { command, noop, reference } from './simple-agents.js';

export const AGENT_KINDS: ReadonlyMap<string, AgentKind> = new Map([
  ['qwen-code', qwenCode],
  ['opencode', opencode],
  ['codex', codex],
  ['builtin', builtin],
  ['command', command],
  ['reference', reference],
  ['noop', noop],
]);

function versionOf(kind: AgentKind, config: AgentConfig): string | null {
  if (kind.kit) return config.version ?? kind.kit.version;
  // Nothing is known of a user's own program. Every other kind is part of trialbox.
  return kind === command ? null : VERSION;
}

export function resolveAgent(
  name: string,
  config: AgentConfig,
  kinds: ReadonlyMap<string, AgentKind> = AGENT_KINDS,
): Agent {
  const typed = config.kind ?? (config.command ? 'command' : (config.cell?.of ?? name));
  const kindName = spelledAs(typed, [...kinds.keys()]) ?? typed;
  const kind = kinds.get(kindName);
  if (kind === undefined) {
    throw new InputError(`agents.${name}.kind: "${kindName}" is unknown.`, suggest(kindName, [...kinds.keys()]));
  }
  const misplaced = [
    ...(kindName === 'command' ? [] : (['command', 'kit'] as const)),
    ...(kind.kit ? [] : (['version'] as const)),
  ].find((key) => config[key] !== undefined);
  if (misplaced)
    throw new InputError(`agents.${name}.${misplaced} means nothing to a ${kindName} agent.`, 'Remove it.');
  return {
    name,
    kindName,
    kind,
    config,
    tools: config.tools ?? kind.defaultTools ?? null,
    approval: config.approval ?? kind.defaultApproval ?? null,
    version: versionOf(kind, config),
  };
}
