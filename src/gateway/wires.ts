import { readChatRequest, toldInChat } from './chat-request.js';
import { blocksOf, textIn, toldInMessage } from './messages-blocks.js';
import { readMessagesRequest } from './messages-request.js';
import { translateMessagesRequest } from './messages-to-chat.js';
import { toldInItem } from './responses-items.js';
import { readResponsesRequest } from './responses-request.js';
import { translateResponsesRequest } from './responses-to-chat.js';
import type { RequestReader, Wire } from './wire.js';

/** The formats that a server may lack. Every server has chat completions. */
export type OptionalWire = 'responses' | 'messages';
export type WireName = 'chat' | OptionalWire;

export type WireSupport = 'native' | 'translate';
/** How a model server takes each format. One that is not named is translated. */
export type ServerWires = Partial<Record<WireName, WireSupport>>;

export const WIRES: Record<WireName, Wire> = {
  chat: { path: '/chat/completions', read: readChatRequest, toldIn: toldInChat },
  responses: {
    path: '/responses',
    read: readResponsesRequest,
    translate: translateResponsesRequest,
    toldIn: toldInItem,
    instructionsIn: ({ instructions }) => (typeof instructions === 'string' ? instructions : undefined),
  },
  messages: {
    path: '/messages',
    read: readMessagesRequest,
    translate: translateMessagesRequest,
    toldIn: toldInMessage,
    instructionsIn: ({ system }) => textIn(blocksOf(system)) || undefined,
  },
};

/** The inference routes: all of the model server that an agent can reach. */
export function wiresFor(server: ServerWires): Record<string, RequestReader | undefined> {
  return Object.fromEntries(
    Object.entries(WIRES).map(([name, { path, read, translate = read }]) => [
      `/v1${path}`,
      server[name as WireName] === 'native' ? read : translate,
    ]),
  );
}
