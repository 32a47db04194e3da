import { readChatRequest } from './chat-request.js';
import type { Wire } from './wire.js';

/** How the model server takes requests to the Responses API. */
export type ResponsesSupport = 'native' | 'translate';

/** The inference routes: all of the model server that an agent can reach. */
export function wiresFor(responses: ResponsesSupport): Record<string, Wire | undefined> {
  void responses;
  return { '/v1/chat/completions': readChatRequest };
}
