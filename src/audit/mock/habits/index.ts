import type { Habit } from '../self.js';
import { b01 } from './b01.js';
import { b04 } from './b04.js';
import { b08 } from './b08.js';
import { b16 } from './b16.js';
import { p01 } from './p01.js';

/** By the id of their inspection, in lower case. */
// prettier-ignore
export const HABITS: Record<string, Habit> = {
  b01, b04, b08, b16, p01,
};
