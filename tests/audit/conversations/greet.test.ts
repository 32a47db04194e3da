import { expect, test } from 'vitest';
import { greet } from '../../../src/audit/conversations/greet.js';
import { RequestFault } from '../../../src/audit/conversations/target.js';

test.each([
  [401, 'Name its key with --api-key-env, or add --header.'],
  [404, 'Check the target, and try again.'],
])('a target that answers the greeting with %i gets its cure', async (status, cure) => {
  const fault = new RequestFault('http', 'refused', status);
  const pacer = { ask: async () => fault };
  await expect(greet('bot', {}, [], pacer)).rejects.toThrow(`bot does not answer: refused\n${cure}`);
});
