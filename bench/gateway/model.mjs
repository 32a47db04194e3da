// A model server in a process of its own. It streams `max_tokens` tokens at a steady pace, after a short think.
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { TOKENS_PER_SECOND } from './client.mjs';

const THINK_MS = 10;

/** @type {(response: http.ServerResponse, body: { max_tokens: number, hurry?: boolean }, askedAt: number) => Promise<void>} */
async function stream(response, { max_tokens: tokens, hurry }, askedAt) {
  const envelope = { id: 'chatcmpl-bench', object: 'chat.completion.chunk', created: 0, model: 'paced' };
  const emit = (fields) => response.write(`data: ${JSON.stringify({ ...envelope, ...fields })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  for (let token = 0; token < tokens; token++) {
    const dueAt = askedAt + THINK_MS + (token * 1000) / TOKENS_PER_SECOND;
    await (hurry ? setImmediate() : sleep(dueAt - performance.now()));
    const choices = [{ index: 0, delta: { content: ` w${token}` }, finish_reason: null }];
    emit({ choices, ...(token === 0 && { server_ms: performance.now() - askedAt }) });
  }
  emit({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] });
  response.end('data: [DONE]\n\n');
}

const server = http.createServer(async (request, response) => {
  if (request.method !== 'POST') return response.writeHead(404).end();
  const body = await json(request);
  if (body.stream) return stream(response, body, performance.now());
  if (body.hold) {
    process.send('holding');
    await once(process, 'message');
  }
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ choices: [{ message: { content: 'OK' }, finish_reason: 'stop' }] }));
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
