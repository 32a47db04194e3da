// Time runs out while a request is open. The server is scripted, and the silence is put on the clock, not waited for.
import { expect, it, onTestFinished, vi } from 'vitest';
import { dies, fails, hangs, modelOf, stalls, trialOn } from '../support/faulty-server.js';

const MINUTE = 60_000;

/** `later` answers what follows the request that is left open. Returns the finding, and what those requests opened with. */
async function leaveWaiting({ silentMs = 10 * MINUTE, first = hangs, later, kind, fields, before, budget = '30m' }) {
  const realNow = performance.now.bind(performance);
  let skippedMs = 0;
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => realNow() + skippedMs);
  onTestFinished(() => spy.mockRestore());
  const [stop, openings] = [new AbortController(), []];
  const runOut = () => ((skippedMs += silentMs), stop.abort());
  const choose = ({ messages: [{ content }] }) => {
    if (stop.signal.aborted) return (openings.push(content), later?.(content));
    if (content === 'mine' && first === hangs) runOut();
    return content === 'mine' ? first : hangs;
  };
  const trial = trialOn(await modelOf(choose, { kind }), { budget: { time: budget } });
  const other = before?.(trial, stop.signal);
  const listener = { open: () => undefined, write: () => void setImmediate(runOut) };
  await Promise.all([other, trial.ask('mine', { signal: stop.signal, listener, ...fields })]);
  return { finding: await trial.blameWaiting(), openings };
}

it("is the provider's if the request is answered promptly when replayed, with the cache and without", async () => {
  const { finding, openings } = await leaveWaiting({});
  expect(finding).toBe('provider_error');
  expect(openings.slice(1)).toEqual(['mine', expect.stringMatching(/^[\w-]{36}\nmine$/)]);
});

const slowIf = (isSlow) => ({ silentMs: 400, budget: '1s', later: (content) => (isSlow(content) ? hangs : undefined) });
it.each([
  ['the reply stalls halfway', { first: stalls('Let me') }, 'provider_error'],
  ['the server is dead by now', { silentMs: 10, later: () => dies }, 'provider_error'],
  ['the agent asked only at the last moment', { silentMs: MINUTE / 6 }, 'none'],
  ['the request is slow again', slowIf((content) => content === 'mine'), 'none?'],
  ['only the prompt cache makes it quick', slowIf((content) => content.endsWith('\nmine')), 'none?'],
  ['the replay fails', { later: (content) => (content === 'mine' ? fails(500, 'oops') : undefined) }, 'none?'],
  ['it stood behind another of its own', { before: (trial, signal) => trial.ask('heavy', { signal }) }, 'none?'],
  ['the reply is not streamed', { fields: { stream: false } }, 'none?'],
  ['Ollama may be holding back a tool call', { kind: 'ollama' }, 'none?'],
  ['Ollama was offered no tool', { kind: 'ollama', fields: { tools: [] } }, 'provider_error'],
  ['vLLM never began', { kind: 'vllm' }, 'provider_error'],
  ['vLLM may be holding back a tool call', { kind: 'vllm', first: stalls('Let me') }, 'none?'],
])('if %s', async (_, scene, expected) => expect((await leaveWaiting(scene)).finding).toBe(expected));
