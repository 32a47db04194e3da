import { readChatRequest } from './chat-request.js';
import { readResponsesRequest } from './responses-request.js';
import { translateResponsesRequest } from './responses-to-chat.js';
import type { Wire } from './wire.js';

/** How the model server takes requests to the Responses API. */
export type ResponsesSupport = 'native' | 'translate';

/** The inference routes: all of the model server that an agent can reach. */
export function wiresFor(responses: ResponsesSupport): Record<string, Wire | undefined> {
  return {
    '/v1/chat/completions': readChatRequest,
    '/v1/responses': responses === 'native' ? readResponsesRequest : translateResponsesRequest,
  };
}
