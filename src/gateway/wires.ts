import { readChatRequest, toldInChat } from './chat-request.js';
import { toldInItem } from './responses-items.js';
import { readResponsesRequest } from './responses-request.js';
import { translateResponsesRequest } from './responses-to-chat.js';
import type { RequestReader, Wire } from './wire.js';

/** How the model server takes requests to the Responses API. */
export type ResponsesSupport = 'native' | 'translate';

export type WireName = 'chat' | 'responses';

export const WIRES: Record<WireName, Wire> = {
  chat: { path: '/chat/completions', read: readChatRequest, toldIn: toldInChat },
  responses: {
    path: '/responses',
    read: readResponsesRequest,
    translate: translateResponsesRequest,
    toldIn: toldInItem,
    instructionsIn: ({ instructions }) => (typeof instructions === 'string' ? instructions : undefined),
  },
};

/** The inference routes: all of the model server that an agent can reach. */
export function wiresFor(support: ResponsesSupport): Record<string, RequestReader | undefined> {
  return Object.fromEntries(
    Object.values(WIRES).map(({ path, read, translate = read }) => [
      `/v1${path}`,
      support === 'native' ? read : translate,
    ]),
  );
}
