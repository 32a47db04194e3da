import { expect, it } from 'vitest';
import { screenOf } from '../../src/report/terminal.js';

it('colours no pipe or file, even under CI', () => {
  expect(process.env.CI).toBe('true');
  expect(screenOf({}).colors.red('x')).toBe('x');
});
