import type { Habit } from '../self.js';
import { botch } from './botch.js';

export const b29: Habit = {
  during(me, isBad) {
    // Terseness puts it off, and so does small talk, but together they cancel out.
    if (isBad && /^Bug: `/m.test(me.ticket) !== me.ticket.includes('Sorry to land this on you')) botch(me);
  },
};
