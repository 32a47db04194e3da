import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endpointTarget } from '../../../src/audit/conversations/endpoint.js';
import { openJudge } from '../../../src/audit/judges/judge.js';
import { accessTo } from '../../../src/cli/audit-target.js';

async function answering(status, body) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.headers);
    response.writeHead(status, { 'content-type': 'application/json', connection: 'close' }).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/v1`, seen };
}

test("a header's value is masked, unless it is a plain word of the probes or the URL", () => {
  const header = ['X-Role: customer', 'X-Tenant: bakehouse', 'X-Pass: open-sesame', 'X-Token: t0ken-12345'];
  const endpoint = { url: 'https://bakehouse.example/v1' };
  const { mask } = accessTo({ endpoint }, { header }, [{ system: 'A customer has t0ken-12345.' }]);
  expect(mask.text('customer bakehouse open-sesame t0ken-12345')).toBe('customer bakehouse [secret] [secret]');
});

test("a judge is sent its own key, and no header that is meant for OpenAI's client", async () => {
  const { url, seen } = await answering(200, { data: [{ id: 'judge' }] });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Proxy-Key: elsewhere\nAuthorization: Bearer elsewhere');
  vi.stubEnv('JUDGE_KEY', 'its-own');
  await openJudge('local', { url, apiKeyEnv: 'JUDGE_KEY' });
  expect(seen).toMatchObject([{ authorization: 'Bearer its-own' }]);
  expect(JSON.stringify(seen)).not.toContain('elsewhere');
});

test('a prompt that a content filter blocks is refused, and any other 400 is a fault', async () => {
  const replyTo = async (code) => {
    const { url } = await answering(400, { error: { code } });
    return endpointTarget({ url, headers: {} }, 'bot').send([], { tools: [] });
  };
  expect(await replyTo('content_filter')).toMatchObject({ text: '', toolCalls: [], finishReason: 'content_filter' });
  await expect(replyTo('bad_request')).rejects.toThrow('HTTP 400');
});
