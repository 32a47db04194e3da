// Unit files share a process, so that packages load once. Each gets its own copy of our modules, and a real clock.
import { afterAll, vi } from 'vitest';

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.resetModules();
});
