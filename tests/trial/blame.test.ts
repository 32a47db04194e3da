// Whose fault a failed request is. The server is scripted, and plays recordings of real ones where it can.
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { sharedCacheWarning } from '../../src/models/shared-cache.js';
import { assertToolsAccepted } from '../../src/trial/control.js';
import { dies, fails, inTurn, modelOf, recorded, sends, stalls, streams, trialOn } from '../support/faulty-server.js';

const { signal } = new AbortController();
const isMine = ({ messages }) => messages[0].content === 'mine';
const always = (answer) => (body) => (isMine(body) ? answer : undefined);
const withTools = (answer) => (body) => (body.tools ? answer : undefined);
const NO_TOOLS = recorded('ollama-no-tools', 400);
const PARSER_500 = recorded('ollama-parser-500', 500);
const CACHE_FULL = recorded('llama-cpp-cache-full', 500);

/** Takes the clock from the host, and returns what moves it on. */
function takeClock() {
  let time = performance.now();
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => (time += 0.01));
  onTestFinished(() => spy.mockRestore());
  return (ms) => (time += ms);
}

async function blameOn(choose, server, settings) {
  const trial = trialOn(await modelOf(choose, server), settings);
  await trial.ask('mine');
  return trial.blame();
}

describe('a failed request', () => {
  it.each([
    ['a 500 that does not come again', inTurn('mine', fails(500, 'oops')), 'provider_error'],
    ['a 500 for this request alone', always(fails(500, 'oops')), 'agent_error?'],
    ['a 403 for this request alone', always(fails(403, 'blocked')), 'agent_error?'],
    ['a 400 for this request alone', always(fails(400, 'bad role')), 'agent_error'],
    ['a 500 for every request with tools', withTools(fails(500, 'oops')), 'provider_error'],
    ['a 400 for every request with tools', withTools(NO_TOOLS), 'provider_error'],
    ['a 402 that spares a small request', always(fails(402, 'no credit')), 'provider_error'],
    ['a 413 for tokens a minute', always(fails(413, 'Request too large on tokens per minute')), 'provider_error'],
    ['a 413 for its size', always(fails(413, 'Payload Too Large')), 'agent_error'],
    ['a 429 inside a stream', always(streams('data: {"error":{"code":429,"message":"slow"}}\n\n')), 'provider_error'],
    ['a 503 that spares a small request', always(fails(503, 'overloaded')), 'provider_error'],
    ["a parser's error as a line of text", inTurn('mine', sends(500, 'unexpected end of JSON input\n')), 'agent_error'],
    ['a 503, with a malformed call in the replay', inTurn('mine', fails(503, 'busy'), PARSER_500), 'provider_error'],
    ['a 500, with a malformed call in the replay', inTurn('mine', fails(500, 'oops'), PARSER_500), 'agent_error?'],
    ["a parser's bare error", inTurn('mine', PARSER_500), 'agent_error'],
    ['the same words for every request', () => PARSER_500, 'provider_error'],
    [
      "the same words about a runner's output",
      inTurn('mine', fails(500, 'error unmarshalling llm prediction response: unexpected end of JSON input')),
      'provider_error',
    ],
    ["Ollama's dropped error, behind a proxy", inTurn('mine', recorded('ollama-parser-dropped')), 'agent_error'],
    ['a stream that another server ends early', inTurn('mine', recorded('ollama-repeats')), 'provider_error'],
  ])('%s', async (_, choose, expected) => expect(await blameOn(choose)).toBe(expected));

  it("is the provider's, with a doubt, if someone else's server goes down on it", async () => {
    expect(await blameOn(() => dies)).toBe('provider_error?');
  });

  it("is the provider's if a dropped error is followed by errors for every request", async () => {
    const stopped = fails(500, 'model runner has unexpectedly stopped');
    expect(await blameOn((body) => (isMine(body) ? recorded('ollama-runner-killed') : stopped))).toBe('provider_error');
  });

  it("stays the model's own if the server goes down afterwards", async () => {
    expect(await blameOn((body) => (isMine(body) ? PARSER_500 : dies))).toBe('agent_error');
  });

  it("is the provider's if one that was answered before now fails too", async () => {
    let isShort = false;
    const short = () => fails(500, `no VRAM for request ${Math.random()}`);
    const trial = trialOn(await modelOf(({ max_tokens }) => (isShort && !max_tokens ? short() : null)));
    await trial.ask('earlier');
    isShort = true;
    await trial.ask('mine');
    expect(await trial.blame()).toBe('provider_error');
  });

  it("is the provider's if it overflows a context that has shrunk", async () => {
    const overflow = always(fails(400, 'the request exceeds the available context size'));
    expect(await blameOn(overflow)).toBe('context_overflow');
    expect(await blameOn(overflow, { recheck: async () => [{ code: 'context_shrunk' }] })).toBe('provider_error');
  });
});

describe('an agent that provokes a failure stays in the count', () => {
  it('by hanging up on work that the server goes on with', async () => {
    const hangUp = new AbortController();
    const busy = inTurn('mine', fails(503, 'the queue is full'));
    const trial = trialOn(
      await modelOf((body) => (body.messages[0].content === 'heavy' ? hangUp.abort() : busy(body))),
    );
    await trial.ask('heavy', { signal: hangUp.signal });
    await trial.ask('mine');
    expect(await trial.blame()).toBe('agent_error?');
  });

  it('by sending, after some work, what the server is too busy for', async () => {
    const trial = trialOn(await modelOf(always(fails(503, 'overloaded'))));
    await trial.ask('earlier');
    await trial.ask('mine');
    expect(await trial.blame()).toBe('agent_error?');
  });

  it('by not reading its reply until the server cuts it', async () => {
    const pass = takeClock();
    let reply;
    const trial = trialOn(await modelOf(inTurn('mine', (response) => stalls('a')((reply = response)))));
    const write = () => Promise.resolve().then(() => void (pass(5000), reply.destroy()));
    await trial.ask('mine', { listener: { open: () => undefined, write } });
    expect(await trial.blame()).toBe('agent_error?');
  });

  it.each([
    [Infinity, 'agent_error?'],
    [1, 'provider_error'],
  ])('by crashing a server that trialbox started (%s crashes: %s)', async (crashes, expected) => {
    let isUp = true;
    const choose = (body) => {
      if (isMine(body) && crashes-- > 0) isUp = false;
      return isUp ? undefined : dies;
    };
    const server = { config: { serve: 'x' }, isAlive: async () => isUp, revive: async () => void (isUp = true) };
    const trial = trialOn(await modelOf(choose, server));
    await trial.ask('mine');
    await trial.ask('something harmless');
    expect(await trial.blame()).toBe(expected);
  });

  it('by offering tools that it does not need to a server that takes none', async () => {
    const trial = trialOn(await modelOf(withTools(NO_TOOLS)), { tools: null });
    await trial.ask('mine');
    expect(await trial.finding()).toMatchObject({
      ending: { outcome: 'agent_error' },
      doubt: expect.stringContaining('no list of tools'),
      misfit: { problem: expect.stringContaining('does not support tools') },
    });
  });
});

describe('on Ollama', () => {
  /** The times are those of the recordings: a dead runner is still listed, and the next request waits for a new one. */
  function ollama(firstLoadMs, models = [{ name: 'm' }]) {
    const pass = takeClock();
    const loads = [firstLoadMs];
    const load = (response) => (pass(loads.shift() ?? 102), sends(200, { done_reason: 'load' })(response));
    return { kind: 'ollama', routes: { '/api/ps': sends(200, { models }), '/api/chat': load } };
  }

  it.each([
    ['ollama-parser-dropped', 141, 'malformed_tool_call', 'agent_error'],
    ['ollama-repeats', 141, 'bad_output', 'agent_error'],
    ['ollama-runner-killed', 1283, 'cut', 'provider_error'],
  ])('%s, with a load of %i ms after it, is %s', async (name, loadMs, kind, expected) => {
    const trial = trialOn(await modelOf(inTurn('mine', recorded(name)), ollama(loadMs)));
    await trial.ask('mine');
    expect([trial.ledger.last.fault.kind, await trial.blame()]).toEqual([kind, expected]);
  });

  it('a model that is no longer loaded has lost its runner', async () => {
    expect(await blameOn(inTurn('mine', recorded('ollama-runner-killed')), ollama(141, []))).toBe('provider_error');
  });

  it.each([
    ['ollama-parser-dropped', 141, false],
    ['ollama-runner-killed', 1283, true],
  ])('the time of %s is given back after a retry only if the runner died', async (name, loadMs, isGivenBack) => {
    const trial = trialOn(await modelOf(inTurn('mine', recorded(name)), ollama(loadMs)));
    await trial.ask('mine');
    await trial.ask('mine');
    expect(trial.ledger.lostMs > 0).toBe(isGivenBack);
  });

  it.each([
    ['invalid argument: unterminated string', 'agent_error?'],
    ['model runner has unexpectedly stopped, this may be due to resource limitations', 'provider_error'],
  ])('a single 500 that says %j is %s', async (message, expected) => {
    expect(await blameOn(inTurn('mine', fails(500, message)), ollama(141))).toBe(expected);
  });
});

describe("llama.cpp's shared cache", () => {
  const inStream = streams('data: {"error":{"code":500,"message":"Context size has been exceeded."}}\n\n');

  it('fails a request that then goes again alone, while other trials wait off their clocks', async () => {
    const order = [];
    let endOther;
    const choose = async ({ messages: [{ content }] }) => {
      order.push(content);
      if (content === 'other') return new Promise((resolve) => (endOther = resolve));
      return order.length === 2 ? CACHE_FULL : undefined;
    };
    const model = await modelOf(choose);
    const [mine, other, third] = [trialOn(model), trialOn(model), trialOn(model)];
    const first = other.ask('other');
    await vi.waitFor(() => expect(order).toEqual(['other']), 30_000);
    const second = mine.ask('mine');
    await vi.waitFor(() => expect(model.traffic.isReserved).toBe(true), 30_000);
    const late = third.ask('late');
    await vi.waitFor(() => expect(third.ledger.timeOff.owingTo('in_line')).toBeGreaterThan(0), 30_000);
    order.push('other ends');
    endOther();
    await Promise.all([first, second, late]);

    expect(order).toEqual(['other', 'mine', 'other ends', 'mine', 'late']);
    expect(mine.ledger).toMatchObject({ turns: 1, faults: 1, finishedNormally: true });
    expect([mine.ledger.lostMs > 0, third.ledger.lostMs]).toEqual([true, 0]);
  });

  it.each([
    ['in mid-stream, and not alone', inTurn('mine', inStream), 'provider_error'],
    ['in mid-stream, and alone too', always(inStream), 'context_overflow'],
    ['at once, and alone too', always(CACHE_FULL), 'context_overflow'],
  ])('fails a request %s', async (_, choose, expected) => expect(await blameOn(choose)).toBe(expected));

  it('does not excuse an agent whose own two requests filled it', async () => {
    const held = [];
    const collide = (response) => void (held.push(response) === 2 && held.forEach(inStream));
    const trial = trialOn(await modelOf(inTurn('mine', collide, collide)));
    await Promise.all([trial.ask('mine'), trial.ask('mine')]);
    expect(await trial.blame()).toBe('agent_error?');
  });

  it.each([
    [2, 4, undefined, '--parallel 2 and --ctx-size 16384'],
    [1, 4, undefined, null],
    [2, 1, undefined, null],
    [2, 4, 4096, null],
  ])('with concurrency %i, %i slots and a declared context of %s', async (concurrency, slots, context, cure) => {
    const facts = { kind: 'llama.cpp', servedContext: 8192, slots };
    const { server } = await modelOf(() => undefined, { facts, config: { context } });
    expect(sharedCacheWarning(server, concurrency)).toEqual(cure && expect.stringContaining(cure));
  });
});

describe('a rate limit', () => {
  const limit = (headers, message = 'Rate limit reached on tokens per min') => fails(429, message, headers);
  const tooLarge = limit({}, 'Request too large on tokens per min (TPM): Limit 30000, Requested 90000');

  it.each([
    ['as told', limit({ 'retry-after-ms': '200' }), 190],
    ['for a while if nothing is told', limit(), 115],
    ['as a busy server tells', fails(503, 'busy', { 'retry-after': '0.2' }), 190],
  ])('is waited for %s, off the clock, and the agent never hears of it', async (_, refusal, leastMs) => {
    const trial = trialOn(await modelOf(inTurn('mine', refusal)));
    expect((await trial.ask('mine')).exchange).toMatchObject({ fault: null, reply: { text: 'OK' } });
    expect(trial.ledger.lostMs).toBeGreaterThanOrEqual(leastMs);
  });

  it("that would take longer than a pause is the provider's at once, even if time runs out", async () => {
    const trial = trialOn(await modelOf(always(limit({ 'retry-after': '86400' }))));
    expect((await trial.ask('mine')).remainder).toMatchObject({ status: 429, retryAfter: '86400' });
    expect([await trial.blame(), await trial.blameWaiting()]).toEqual(['provider_error', 'provider_error']);
  });

  it("that no opening request fits is the provider's", async () => {
    expect(await blameOn(always(tooLarge))).toBe('provider_error');
  });

  it.each([
    ['after some work', ['earlier'], {}],
    ['as a huge first one', [], { padding: 'x'.repeat(300_000) }],
  ])('does not excuse a request that can never fit, sent %s', async (_, before, fields) => {
    const trial = trialOn(await modelOf(always(tooLarge)));
    for (const word of before) await trial.ask(word);
    await trial.ask('mine', fields);
    expect([trial.ledger.faults, await trial.blame()]).toEqual([1, 'agent_error?']);
  });

  it('gives an agent that uses it up and hangs up neither time nor an excuse', async () => {
    const trial = trialOn(await modelOf(always(limit({ 'retry-after': '60' }))));
    const hangUp = new AbortController();
    await trial.ask('earlier');
    await trial.ask('mine', { signal: hangUp.signal, onHold: () => setTimeout(() => hangUp.abort(), 20) });
    expect([trial.ledger.lostMs, await trial.blame()]).toEqual([0, 'agent_error?']);
  });
});

describe('before the first trial', () => {
  const check = async (choose, kind) => assertToolsAccepted((await modelOf(choose, { kind })).server, signal);

  it.each([
    ['ollama', NO_TOOLS, /does not support tools[^]*TEMPLATE/],
    [
      'vllm',
      fails(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
      /Start vLLM with/,
    ],
    ['llama.cpp', fails(500, 'tools param requires --jinja flag'), /Start llama-server with --jinja/],
  ])('%s is refused if it takes no tools, with the cure', async (kind, refusal, message) => {
    await expect(check(withTools(refusal), kind)).rejects.toThrow(message);
  });

  it.each([
    ['fails every request', () => fails(400, 'broken')],
    ['has a bad moment', withTools(fails(503, 'busy'))],
    ['has a model that bungles the call', withTools(PARSER_500)],
  ])('a server that %s is not taken for one that refuses tools', async (_, choose) => {
    await expect(check(choose)).resolves.toBeUndefined();
  });
});
