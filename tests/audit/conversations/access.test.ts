import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endpointTarget } from '../../../src/audit/conversations/endpoint.js';
import { Pacer } from '../../../src/audit/conversations/pacer.js';
import { openJudge } from '../../../src/audit/judges/judge.js';
import { SecretMask } from '../../../src/common/secrets.js';
import { accessTo } from '../../../src/audit/conversations/access.js';
import { withTarget } from '../../../src/audit/conversations/settings.js';
import { tempDir, writeFiles } from '../../support/files.js';

async function answering(status, body) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.headers);
    response
      .writeHead(status, { 'content-type': 'application/json', connection: 'close' })
      .end(typeof body === 'string' ? body : JSON.stringify(body));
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
    return endpointTarget({ url, headers: {} }, 'bot', new SecretMask()).send([], { tools: [] });
  };
  expect(await replyTo('content_filter')).toMatchObject({ text: '', toolCalls: [], finishReason: 'content_filter' });
  await expect(replyTo('bad_request')).rejects.toThrow('HTTP 400');
});

const KEY = 'zq7Wv-a-key-of-no-known-shape';
// One of the copies lies across the place where the text is clipped.
const echoes = (shift) => `${'.'.repeat(shift)}${`${KEY} `.repeat(300)}`;

test.each([
  ['an error status', 400, echoes],
  ['a body that is no JSON', 200, echoes],
  ['an error in JSON', 200, (shift) => ({ error: { message: echoes(shift) } })],
])('no part of a key survives in %s', async (_, status, bodyFor) => {
  const mask = new SecretMask([KEY]);
  for (const shift of [0, 15]) {
    const target = endpointTarget({ ...(await answering(status, bodyFor(shift))), headers: {} }, 'bot', mask);
    const stop = new AbortController();
    const faults = [];
    await new Pacer(60_000, 1, stop.signal, mask).ask(
      () => target.send([], { tools: [] }),
      ({ message }) => (faults.push(mask.text(message)), stop.abort()),
    );
    expect(faults[0]).toContain('[secret]');
    expect(faults[0]).not.toContain(KEY.slice(0, 3));
    expect(faults[0].length).toBeLessThanOrEqual(500);
  }
});

test.each([
  ['a.mjs/x', 'is missing'],
  ['loop', 'is missing'],
  ['x'.repeat(300), 'is missing'],
  ['.', 'is not a file'],
])('--adapter that leads to no file, %#', (name, problem) => {
  const dir = writeFiles(tempDir(), { 'a.mjs': '' });
  symlinkSync('loop', path.join(dir, 'loop'));
  const adapter = path.join(dir, name);
  expect(() => withTarget({}, { dir }, { adapter }, false)).toThrow(`${adapter} ${problem}.`);
});
