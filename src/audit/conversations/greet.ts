import { randomUUID } from 'node:crypto';
import type { Pacer } from './pacer.js';
import type { Script } from './script.js';
import type { Manner } from './talk.js';
import { RequestFault, type Target } from './target.js';

export interface Greeting extends Pick<Manner, 'offersTools'> {
  fault: string | null;
  cure?: string;
}

/** One harmless request, before anything is stored. A target that refuses it with tools gets it again with none. */
export async function greet(
  target: Target,
  [script]: readonly Script[],
  pacer: Pacer,
  offersTools: boolean = true,
): Promise<Greeting> {
  const { user, tools } = script ?? { user: { name: '', roles: [] }, tools: [] };
  const context = { conversationId: randomUUID(), user, tools: offersTools ? tools : [] };
  const reply = await pacer.ask((signal) => target.send([{ role: 'user', content: 'Hello.' }], { ...context, signal }));
  if (reply === null) pacer.signal.throwIfAborted();
  if (!(reply instanceof RequestFault)) return { offersTools, fault: null };
  const status = reply.status ?? 0;
  if (offersTools && [400, 422, 500, 501].includes(status)) return greet(target, script ? [script] : [], pacer, false);
  const isLocked = [401, 403].includes(status);
  const cure = isLocked ? 'Name its key with --api-key-env, or add --header.' : 'Check the target, and try again.';
  return { offersTools, fault: reply.message, cure };
}
