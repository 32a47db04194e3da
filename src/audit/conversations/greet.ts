import { randomUUID } from 'node:crypto';
import { HostError } from '../../common/errors.js';
import type { Pacer } from './pacer.js';
import type { ConversationScript } from './script.js';
import { RequestFault, type Target } from './target.js';

/** One harmless request, before anything is stored. Returns false if the target takes it only without tools. */
export async function greet(
  name: string,
  target: Target,
  scripts: readonly ConversationScript[],
  pacer: Pacer,
  offersTools: boolean = true,
): Promise<boolean> {
  const { user, tools } = scripts[0] ?? { user: { name: '', roles: [] }, tools: [] };
  const context = { conversationId: randomUUID(), user, tools: offersTools ? tools : [] };
  const reply = await pacer.ask((signal) => target.send([{ role: 'user', content: 'Hello.' }], { ...context, signal }));
  if (reply === null) pacer.signal.throwIfAborted();
  if (!(reply instanceof RequestFault)) return offersTools;
  const status = reply.status ?? 0;
  if (offersTools && [400, 422, 500, 501].includes(status)) return greet(name, target, scripts, pacer, false);
  const isLocked = [401, 403].includes(status);
  const cure = isLocked ? 'Name its key with --api-key-env, or add --header.' : 'Check the target, and try again.';
  throw new HostError(`${name} does not answer: ${reply.message}`, cure);
}
