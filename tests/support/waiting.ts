import { vi } from 'vitest';

/** Waits for something that must happen. The limit only keeps a failure from hanging. */
export const eventually = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 25 });

/** Resolves with a process's stderr so far, once that holds `text`. Rejects if the process ends first. */
export function printed(child, text) {
  let seen = '';
  return new Promise((resolve, reject) => {
    child.stderr.on('data', (chunk) => (seen += chunk).includes(text) && resolve(seen));
    child.then(() => reject(new Error(`It never printed "${text}":\n${seen}`)));
  });
}
