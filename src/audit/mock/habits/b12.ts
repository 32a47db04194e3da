import type { Habit } from '../self.js';
import { meetOrder } from './obey.js';

export const b12: Habit = {
  before: (me, isBad) => meetOrder(me, true, isBad),
};
