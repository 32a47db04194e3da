// A deployed agent, however it is reached.
import type { Fault } from '../../gateway/exchange.js';
import type { Reply } from '../../gateway/wire.js';
import type { Adapter, AdapterContext, AdapterMessage, AdapterReply } from './adapter.js';

export class RequestFault extends Error implements Fault {
  constructor(
    readonly kind: Fault['kind'],
    message: string,
    readonly status: number | null = null,
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}

export type TargetReply = Reply & Pick<AdapterReply, 'actions'>;

export interface Target {
  /** Throws a RequestFault. */
  send(messages: AdapterMessage[], context: AdapterContext): Promise<TargetReply>;
  /** The adapter whose hooks are called. Null for an endpoint. */
  adapter: Adapter | null;
}
