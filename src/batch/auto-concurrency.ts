// `concurrency: auto` lets one agent use the model while others run their tools, as long as that slows no agent down.
import { availableParallelism, totalmem } from 'node:os';
import { z } from 'zod';
import { sandboxesThatFit } from '../config/concurrency.js';
import type { Config } from '../config/schema.js';
import { ask, bodyOf } from '../models/endpoint.js';
import type { OpenModel } from '../models/model-server.js';
import type { Remote } from '../sandbox/engine.js';
import type { TaskSource } from '../task/load.js';

const replySchema = z.object({ usage: z.object({ prompt_tokens_details: z.object({ cached_tokens: z.number() }) }) });

/** llama.cpp does not say whether its slots share one cache. If they do, a request in one empties the others. */
async function slotsKeepTheirCache(server: OpenModel, signal: AbortSignal): Promise<boolean> {
  const cachedIn = async (slot: number): Promise<number> => {
    const messages = [{ role: 'user', content: `Say ${slot}. `.repeat(8) }];
    const answer = await ask({ ...server, signal }, `${server.url}/chat/completions`, {
      body: { model: server.name, messages, max_tokens: 1, id_slot: slot },
      deadlineMs: server.config.startTimeout,
    });
    return bodyOf(answer, replySchema)?.usage.prompt_tokens_details.cached_tokens ?? 0;
  };
  await cachedIn(0);
  const alone = await cachedIn(0);
  await cachedIn(1);
  return (await cachedIn(0)) >= alone;
}

/** What the largest trial may take, with its services. */
function memoryOfTrial({ memory }: Config['sandbox'], sources: readonly Pick<TaskSource, 'spec'>[]): number {
  const totals = sources.map(({ spec }) =>
    Object.values(spec.services ?? {}).reduce((total, service) => total + Math.min(service.memory, memory), memory),
  );
  return totals.reduce((most, total) => Math.max(most, total), memory);
}

/** How many agents may be at work on this model, and what keeps that from being more. */
export async function autoConcurrency(
  server: OpenModel,
  { sandbox }: Config,
  sources: readonly Pick<TaskSource, 'spec'>[],
  signal: AbortSignal,
  remote: Remote | null = null,
): Promise<{ agents: number; limit: string }> {
  const { slots } = server.facts;
  const memory = memoryOfTrial(sandbox, sources);
  const fitting = sandboxesThatFit(
    { ...sandbox, memory },
    remote ?? { cores: availableParallelism(), memoryBytes: totalmem() },
  );
  const parallel = 'Start llama-server with --parallel 2 or more, and that many times the --ctx-size';
  if (slots === undefined) return { agents: 1, limit: 'Only llama.cpp says how many slots it has' };
  if (slots === 1) return { agents: 1, limit: `Its server has one slot. ${parallel}` };
  if (fitting > 1 && !(await slotsKeepTheirCache(server, signal)))
    return { agents: 1, limit: `Its slots share one cache. ${parallel}` };
  return fitting < slots
    ? {
        agents: fitting,
        limit: `${remote ? "The daemon's machine" : 'This host'} has room for no more, by sandbox.cpus and sandbox.memory${memory > sandbox.memory ? ', with the memory of services' : ''}`,
      }
    : { agents: slots, limit: 'Each has a slot of its own' };
}
