// Asks as an agent does. It runs on the host and in the sandbox, so it imports only from Node.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';

export const TOKENS_PER_SECOND = 200;
const TURNS = 100;
const WARM_UP_TURNS = 300;

/** @typedef {{ socketPath: string } | { host: string, port: number }} Route */

/**
 * The time to the first token leaves out what the server says that it took itself.
 * @type {(route: Route, fields: object) => Promise<{ firstTokenMs: number, text: string }>}
 */
export async function ask(route, fields) {
  const body = Buffer.from(JSON.stringify({ model: 'paced', ...fields }));
  const startedAt = performance.now();
  const request = http.request({ ...route, method: 'POST', path: '/v1/chat/completions' }).end(body);
  const [response] = await once(request, 'response');
  let [text, firstAt] = ['', NaN];
  response.setEncoding('utf8').on('data', (piece) => {
    if (text === '') firstAt = performance.now();
    text += piece;
  });
  await once(response, 'end');
  assert.equal(response.statusCode, 200, text);
  return { firstTokenMs: firstAt - startedAt - Number(/"server_ms":([\d.]+)/.exec(text)?.[1]), text };
}

/** The work of a few earlier trials, after which V8 has compiled what is used. @type {(route: Route) => Promise<void>} */
export async function warmUp(route) {
  for (let turn = 0; turn < WARM_UP_TURNS; turn++)
    await ask(route, {
      messages: [{ role: 'user', content: `Turn ${turn}` }],
      stream: true,
      max_tokens: 100,
      hurry: true,
    });
}

/**
 * Holds one conversation on both routes, turn by turn. Returns how much later each first token came on `longer`.
 * @type {(longer: Route, shorter: Route, bytesPerTurn: number) => Promise<number[]>}
 */
export async function addedMs(longer, shorter, bytesPerTurn) {
  const words = (bytes) => randomBytes(bytes).toString('hex').slice(0, bytes).replace(/0/g, ' ').replace(/ 1/g, '\n');
  const [conversation, added] = [[], []];
  for (let turn = 0; turn < TURNS; turn++) {
    const latest = [
      { role: 'assistant', content: words(50) },
      { role: 'user', content: words(bytesPerTurn || 500) },
    ];
    if (bytesPerTurn > 0) conversation.push(...latest);
    const fields = { messages: bytesPerTurn > 0 ? conversation : latest, stream: true, max_tokens: 2 };
    const times = new Map();
    for (const route of turn % 2 === 0 ? [longer, shorter] : [shorter, longer])
      times.set(route, (await ask(route, fields)).firstTokenMs);
    added.push(times.get(longer) - times.get(shorter));
  }
  return added;
}
