import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Session } from '../../src/batch/session.js';
import { configSchema } from '../../src/config/schema.js';

const DAY_MS = 86_400_000;

it.each([
  [-1, true],
  [1, false],
  [30, false],
])('a session whose deadline is %d days away is stopped: %s', async (days, isStopped) => {
  const inputs = { config: configSchema.parse({}), configDir: '.', sources: [], agents: [] };
  const session = new Session(inputs, { until: new Date(Date.now() + days * DAY_MS) });
  await sleep(20);
  expect(session.signal.aborted).toBe(isStopped);
  await session.close();
});
