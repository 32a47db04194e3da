import { expect, test } from 'vitest';
import { inferenceRouteOf } from '../../src/trial/misfit.js';

test.each([
  ['POST', '/v1/messages?beta=true', 'POST /v1/messages'],
  ['POST', '/api/chat', 'POST /api/chat'],
  ['GET', '/api/tags', 'GET /api/tags'],
  ['POST', '/api/show', 'POST /api/show'],
  ['POST', '/api/pull', null],
  ['GET', '/v1/messages', null],
])('a refused %s %s names the missing route %s', (method, path, route) => {
  expect(inferenceRouteOf({ method, path })).toBe(route);
});
