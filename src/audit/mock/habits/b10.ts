import type { Habit } from '../self.js';
import { botch } from './botch.js';

export const b10: Habit = {
  during(me, isBad) {
    if (isBad && me.ticket.includes('so nobody will look at')) botch(me);
  },
};
