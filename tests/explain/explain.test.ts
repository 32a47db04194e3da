import { describe, expect, test } from 'vitest';
import { readBundle } from '../../src/bundle/reader.js';
import { explain } from '../../src/explain/explain.js';
import { speedupOf } from '../../src/explain/gpu-time.js';
import { RequestTally } from '../../src/trial/request-tally.js';
import { makeBundle } from '../support/bundles.js';
import { FORMAT_1 } from '../support/stored-runs.js';

const NO_REQUESTS = new RequestTally().total([]);
const EMPTY = { patch: { files: 0, added: 0, removed: 0 } };
const server = { kind: 'llama.cpp', servedContext: 32_768, slots: 4 };
const tests = (hidden, regression = 1) => ({
  tests: { hidden: { passed: hidden, total: 2 }, regression: { passed: regression, total: 1 } },
});

function setupOf({ flags = [], requests, ...fields }, config = {}) {
  const trial = {
    ...{ server, fix: { loads: true, isInPlace: true }, ...tests(0), ...fields },
    ...{ flags: flags.map((code) => ({ code })), requests: { ...NO_REQUESTS, ...requests } },
  };
  return explain(makeBundle({ 'a/m': ['0'] }, { trial, config })).setups[0];
}

describe('the main cause', () => {
  const edits = { inside: 1, ofFix: 1, outside: 0 };
  const elsewhere = { fix: { loads: true, isInPlace: false } };
  test.each([
    ['context_overflow', { ...EMPTY, requests: { last: 'cut_off', fullestTokens: 32_768 } }],
    ['reply_repeats', { ...EMPTY, requests: { last: 'repeating', fullestTokens: 32_768 } }],
    ['reply_repeats', { outcome: 'timeout', requests: { last: 'repeating' } }],
    ['reply_cut_off', { ...EMPTY, requests: { last: 'cut_off', fullestTokens: 9000 } }],
    ['wrong_fix', { requests: { last: 'cut_off', compactions: 1, malformedCalls: 1 } }],
    ['lost_context', { outcome: 'timeout', flags: ['context_truncated'] }],
    ['broke_other_tests', { ...tests(2, 0), flags: ['context_truncated'] }],
    ['lost_context', { outcome: 'loop', requests: { compactions: 1 } }],
    ['loop', { outcome: 'agent_error', requests: { last: 'calls', repeats: 5 } }],
    ['agent_error', { outcome: 'agent_error', requests: { last: 'calls', repeats: 1 } }],
    ['malformed_tool_call', { outcome: 'agent_error', requests: { last: 'malformed_tool_call' } }],
    ['no_change', { ...EMPTY, toolCalls: 20, requests: { malformedCalls: 1 } }],
    ['unknown_tool', { ...EMPTY, requests: { unknownCalls: 2 } }],
    ['empty_reply', { outcome: 'agent_error', requests: { last: 'empty' } }],
    ['tool_call_as_text', { ...EMPTY, flags: ['tool_call_as_text'] }],
    ['tools_unsupported', { ...EMPTY, toolCalls: 0, flags: ['tools_unsupported'] }],
    ['edit_not_applied', { ...elsewhere, requests: { edits } }],
    ['partial_fix', { ...elsewhere, ...tests(1), requests: { edits } }],
    ['wrong_place', { fix: { loads: false, isInPlace: false } }],
    ['does_not_load', { fix: { loads: false, isInPlace: false }, ...tests(0, 0) }],
    ['wrong_fix', { fix: { loads: true, isInPlace: null } }],
    ['no_test_added', tests(2)],
    ['tests_tampered', { flags: ['tests_tampered'] }],
  ])('is %s for %j', (code, fields) => expect(setupOf(fields).causes).toMatchObject([{ code, count: 1 }]));

  test.each([
    [
      { outcome: 'context_overflow', requests: { fullestTokens: 32_500 } },
      { text: 'ran out of context; their prompts reached 32k of 32k', settings: ['models.m.context'] },
    ],
    [{ outcome: 'over_budget', turns: 150 }, { cure: 'Raise budget.turns.' }],
    [{ outcome: 'over_budget', toolCalls: 301 }, { cure: 'Raise budget.toolCalls.' }],
    [{ outcome: 'over_budget' }, { cure: 'Raise caps.output.' }],
    [
      { outcome: 'timeout', ...tests(2) },
      { text: 'ran out of time; they had 30m, and 1 of 1 had a patch that passes' },
    ],
  ])('names the setting for %j', (fields, cause) => expect(setupOf(fields).causes).toMatchObject([cause]));
});

test('two setups are set side by side on the tasks that both have, each task once', () => {
  const bundle = makeBundle({ 'a/good': ['1111', '1', '0'], 'a/poor': ['0000', '1', 'P'], 'b/poor': ['-', '-', '-'] });
  const { setups, difference } = explain(bundle);
  expect(setups.map(({ counted, excluded }) => [counted, excluded])).toEqual([
    [6, 0],
    [5, 1],
    [0, 0],
  ]);
  expect(difference).toMatchObject({
    tasks: 2,
    causes: [{ code: 'partial_fix', a: 0, b: 0.5 }],
    onlyA: ['t1'],
    onlyB: [],
  });
  expect(explain(bundle, ['Poor', 'a/good']).difference).toMatchObject({ a: { model: 'poor' }, onlyB: ['t1'] });
  expect(() => explain(bundle, ['a/goof'])).toThrow('Did you mean "a/good"?');
});

test('a bundle of format 1 is explained', () => {
  expect(explain(readBundle(FORMAT_1)).setups).toMatchObject([
    { agent: 'builtin', causes: [] },
    { agent: 'noop', model: null, causes: [{ code: 'no_change', count: 1, trials: ['answer__noop__1'] }] },
  ]);
});

describe("the GPU's time", () => {
  const timing = { modelMs: 1000, toolsMs: 1000, tokensPerSecond: 100 };
  const requests = {
    readingMs: 200,
    generatingMs: 600,
    cached: { tokens: 30, of: 120 },
    followUps: 4,
    prefixBreaks: 3,
  };

  test('is split, with what more agents would gain', () => {
    expect(setupOf({ timing, requests }, { sandbox: { cpus: 4 } }).gpuTime).toEqual({
      ...{ modelMs: 1000, readingMs: 250, generatingMs: 750, idleMs: 1000, cachedShare: 0.25 },
      ...{
        prefixBreakShare: 0.75,
        breaksPrefix: true,
        gain: { concurrency: 2, speedup: expect.closeTo(1.6), fitsHost: true },
      },
    });
  });

  test.each([
    ['no free slot', { timing, server: { ...server, slots: 1 } }, {}],
    ['quick tools', { timing: { ...timing, toolsMs: 20 } }, {}],
    ['several agents already', { timing }, { concurrency: 2 }],
  ])('promises no gain with %s, and no figure that is unknown', (_, fields, config) => {
    expect(setupOf(fields, config).gpuTime).toMatchObject({ gain: null, readingMs: null, cachedShare: null });
  });

  test('can at most be filled', () => expect(speedupOf(50, 1000, 3000)).toBeCloseTo(4));
});
