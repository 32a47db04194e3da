import { expect, it } from 'vitest';
import { toldWaitMs } from '../../src/gateway/rate-limits.js';

it.each([
  ['Please retry after 500 milliseconds.', 500],
  ['Try again in 2 minutes.', 120_000],
  ['Try again in 1 minute 30 seconds.', 90_000],
  ['Try again in 1m 30s', 90_000],
  ['Try again in 1h2m3.5s. The limit is 60m tokens.', 3_723_500],
])('reads the whole wait in %j, with its units spelled out or not', (body, ms) => {
  expect(toldWaitMs({}, body)).toBe(ms);
});
