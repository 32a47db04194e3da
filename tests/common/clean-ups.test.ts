import { expect, it } from 'vitest';
import { withCleanUps } from '../../src/common/clean-ups.js';

it('runs every clean-up, the last first, though one of them fails', async () => {
  const undone = [];
  const work = withCleanUps(async (defer) => {
    defer(() => void undone.push('folder'));
    defer(() => void undone.push('services'));
    defer(() => Promise.reject(new Error('the engine is down')));
  });
  await expect(work).rejects.toThrow('the engine is down');
  expect(undone).toEqual(['services', 'folder']);
});
