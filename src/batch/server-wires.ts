import type { Agent } from '../agents/agent.js';
import type { Config } from '../config/schema.js';
import { detectSupport } from '../gateway/wire-support.js';
import type { OptionalWire, ServerWires, WireSupport } from '../gateway/wires.js';
import type { OpenModel } from '../models/model-server.js';
import { pinsFitMessages, pinsFitResponses } from '../models/sampling.js';

/** A server's own route is tried only if an agent is known to want it, and it would obey all that is pinned. */
export async function wiresOf(
  server: OpenModel,
  agents: readonly Agent[],
  { concurrency }: Config,
  signal: AbortSignal,
): Promise<ServerWires> {
  const supportOf = async (wire: OptionalWire, pinsFit: boolean): Promise<WireSupport> => {
    const setting = server.config[wire] ?? 'auto';
    if (setting !== 'auto') return setting;
    const mustAsk = pinsFit && agents.some(({ kind }) => kind.wire === wire);
    return mustAsk ? detectSupport(wire, server, server.name, signal) : 'translate';
  };
  return {
    responses: await supportOf('responses', pinsFitResponses(server.facts, server.config)),
    // `concurrency: auto` pins a slot, for which that API has no field.
    messages: await supportOf('messages', pinsFitMessages(server.config) && concurrency !== 'auto'),
  };
}
