// Records what passes between trialbox and a real model server, and plays the server's side back.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { ROOT, readJsonLines } from './files.js';
import { answer, startFakeServer } from './model-servers.js';
import { ANSWER_TASK } from './tasks.js';

const CHAT = '/v1/chat/completions';
/** Large, and never read by trialbox. */
const BULKY = ['tensors', 'model_info', 'modelfile', 'template', 'chat_template'];

export const RECORDED_TASK = { ...ANSWER_TASK, prompt: 'Write the text 42 to the file answer.txt.' };
export const RECORDED_AGENTS = { builtin: { tools: ['write_file'] } };

const fileOf = (name) => path.join(ROOT, 'tests/fixtures/server-traffic', `${name}.jsonl`);
export const readRecording = (name) => readJsonLines(fileOf(name));
export const isTurn = ({ url, body }, prompt = RECORDED_TASK.prompt) =>
  url === CHAT && body.messages.some(({ content }) => content?.includes(prompt));

/** Requests of one kind get the same answer. trialbox's own checks are told apart only by their form. */
function kindOf(request) {
  const { url, body } = request;
  if (url !== CHAT) return url;
  return isTurn(request) ? `turn of ${body.messages.length}` : `check ${Boolean(body.stream)} ${Boolean(body.tools)}`;
}

/** A proxy to the loopback port `port`. `exchanges` fills with each request, and the pieces of its answer. */
export async function startRecorder(port) {
  const exchanges = [];
  const server = http.createServer(async (request, response) => {
    const { url, method } = request;
    const sent = await text(request);
    const options = { host: '127.0.0.1', port, path: url, method, headers: { 'content-type': 'application/json' } };
    const onward = http.request({ ...options, agent: false }, (reply) => {
      const [status, type, pieces] = [reply.statusCode, reply.headers['content-type'] ?? 'text/plain', []];
      exchanges.push({ url, body: sent ? JSON.parse(sent) : undefined, status, type, pieces });
      response.writeHead(status, { 'content-type': type });
      reply.setEncoding('utf8').on('data', (piece) => pieces.push(piece));
      reply.on('error', () => response.destroy()).pipe(response);
    });
    response.once('close', () => onward.destroy());
    onward.on('error', () => response.destroy()).end(sent);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, exchanges };
}

/** Keeps the last answer of each kind until the last turn, with `folder` replaced wherever a server named it. */
export function saveRecording(name, exchanges, folder) {
  const untilLastTurn = exchanges.slice(0, exchanges.findLastIndex((exchange) => isTurn(exchange)) + 1);
  const lines = [...new Map(untilLastTurn.map((exchange) => [kindOf(exchange), exchange])).values()].map((exchange) => {
    if (exchange.url === CHAT || !exchange.type.includes('json')) return JSON.stringify(exchange);
    const slim = JSON.parse(exchange.pieces.join(''), (key, value) => (BULKY.includes(key) ? undefined : value));
    return JSON.stringify({ ...exchange, pieces: [JSON.stringify(slim)] });
  });
  writeFileSync(fileOf(name), `${lines.join('\n').replaceAll(folder, '/models')}\n`);
}

/** A server that answers as the recorded one did. A turn that was not recorded gets a 404. */
export function startReplay(name) {
  const recorded = new Map(readRecording(name).map((exchange) => [kindOf(exchange), exchange]));
  const play = (response, request) => {
    const kind = kindOf(request);
    const exchange = recorded.get(kind) ?? (kind.startsWith('check') ? recorded.get('check false false') : undefined);
    if (exchange === undefined) return answer(404)(response, request);
    response.writeHead(exchange.status, { 'content-type': exchange.type });
    for (const piece of exchange.pieces) response.write(piece);
    response.end();
  };
  return startFakeServer({ '*': play });
}

/** The token counts in a server's own words, read with none of trialbox's code. */
export function usageOf(turns) {
  const sum = (field) =>
    turns.reduce((total, { pieces }) => total + Number(new RegExp(`"${field}":(\\d+)`).exec(pieces.join(''))[1]), 0);
  return { prompt: sum('prompt_tokens'), completion: sum('completion_tokens'), estimated: false };
}
