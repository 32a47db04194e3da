import os from 'node:os';
import { expect, it } from 'vitest';
import { describeHost, hostSchema } from '../../src/telemetry/host.js';

it('describes this host', async () => {
  const host = hostSchema.parse(await describeHost());
  expect(host).toMatchObject({ name: os.hostname(), kernel: os.release(), arch: os.arch(), cores: os.cpus().length });
  expect(host.memoryBytes).toBeGreaterThan(0);
  expect(host.cpu).not.toBe('');
  expect(host.os).not.toContain('"');
});
