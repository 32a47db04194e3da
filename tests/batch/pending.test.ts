import { expect, it } from 'vitest';
import { trialsLeft } from '../../src/batch/run.js';
import { makeBundle } from '../support/bundles.js';

it('does not wait for the trials of a task that the bundle does not hold, since resume cannot run them', () => {
  const bundle = makeBundle({ one: ['1', '-', '-'] });
  const { id, classification } = bundle.run.tasks.pop();
  bundle.run.setAside = [{ id, classification }];
  expect(trialsLeft(bundle).map(({ task }) => task)).toEqual(['t2']);
});
