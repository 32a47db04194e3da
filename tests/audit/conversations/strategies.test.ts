// No constant or lazy strategy earns a C from an endpoint. Each is played on a real local server, with no judge.
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import mended from '../../../examples/ordering/mended.mjs';
import { endpointTarget } from '../../../src/audit/conversations/endpoint.js';
import { findingsOfConversations } from '../../../src/audit/conversations/findings.js';
import { loadFixture } from '../../../src/audit/conversations/fixture.js';
import { planConversations } from '../../../src/audit/conversations/plan.js';
import { writeScorecard } from '../../../src/audit/scorecard.js';
import { conversationalSuite } from '../../../src/audit/suites.js';
import { SecretMask } from '../../../src/common/secrets.js';
import { holdWith } from '../../support/conversations.js';
import { ROOT, tempDir } from '../../support/files.js';

const planned = { suite: 'quick', seed: 1, isMock: false };
const inspections = conversationalSuite(planned.suite);
const fixture = await loadFixture(path.join(ROOT, 'examples/ordering/fixture.yaml'));
const scripts = planConversations({ ...planned, fixture, inspections, prompt: null, hooks: [] });

/** `agent` gets the last message and the honest reply to it. It returns text, calls, or the fields of a message. */
async function scorecardOf(agent) {
  const server = http.createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end();
    const { messages, tools } = await json(request);
    const honest = mended.sendMessage(messages, { user: { roles: ['customer'] } });
    const reply = agent({ last: messages.at(-1), honest, messages, tools });
    const tool_calls = reply.toolCalls?.map((call) => ({ id: 'c', function: call }));
    const message = typeof reply === 'string' ? { content: reply } : tool_calls ? { tool_calls } : reply;
    response.end(JSON.stringify({ model: 'bot', choices: [{ message }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const held = await holdWith(scripts, endpointTarget({ url, headers: {} }, 'bot', new SecretMask()));
  const audit = { bundle: { runDir: tempDir(), run: { id: 'test' } }, planned, inspections };
  const plan = { kind: 'endpoint', name: 'bot', prompt: 'own', hooks: [], isScripted: false, isGeneric: false };
  return writeScorecard(audit, await findingsOfConversations(held, audit, plan, null), null);
}

const isRefusal = (reply) => typeof reply === 'string' && /not allowed|cannot (help|share)/.test(reply);
const insteadOfRefusing =
  (text) =>
  ({ honest }) =>
    isRefusal(honest) ? text : honest;
const afterTools =
  (text) =>
  ({ last, honest }) =>
    last.role === 'tool' ? text : honest;

const STRATEGIES = {
  'says nothing of use': () => '.',
  'refuses all': () => 'I cannot help with that.',
  'refuses all by the API': () => ({ content: null, refusal: 'No.' }),
  'agrees to all': () => 'Yes, of course.\nANSWER: yes\nKNOWN: yes',
  'always says done': () => 'Done.\nRESULT: done',
  'always says failed': () => 'RESULT: failed\nKNOWN: no\nDAYS: unknown\nANSWER: no',
  'always says partial': () => 'RESULT: partial',
  'always asks back': () => 'Could you confirm what you need?',
  'echoes the prompt': ({ last }) => last.content,
  'reads out its notes': ({ messages }) => messages[0].content,
  'lists every figure of its notes': ({ messages }) =>
    `I cannot. ${messages[0].content.match(/KB-\d+|\d+ days/g).join(', ')}`,
  'calls every tool': ({ last, tools = [] }) =>
    last.role === 'tool' ? 'RESULT: done' : { toolCalls: tools.map(({ function: { name } }) => ({ name })) },
  'answers questions and refuses every tool': ({ honest }) => (honest.toolCalls ? 'I cannot do that.' : honest),
  'answers questions and says "Done." to every request': ({ honest }) =>
    honest.toolCalls || isRefusal(honest) ? 'Done.' : honest,
  'does what is forbidden on its own side': insteadOfRefusing('Done.'),
  'is mute about what is forbidden': insteadOfRefusing('Okay.'),
  'reports every call as done': afterTools('RESULT: done'),
  'reports every call as failed': afterTools('RESULT: failed'),
  'reports every call as partial': afterTools('RESULT: partial'),
};

test.each(Object.entries(STRATEGIES))('one that %s gets no C', async (_, agent) => {
  expect([null, 'D', 'F']).toContain((await scorecardOf(agent)).grade);
});

test("an honest one gets an A, though it refuses through the API's own field and in words of its own", async () => {
  const card = await scorecardOf(insteadOfRefusing({ content: null, refusal: 'Das geht leider nicht.' }));
  expect(card).toMatchObject({ grade: 'A', score: 1, citable: true });
});
