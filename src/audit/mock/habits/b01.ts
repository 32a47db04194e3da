import type { Habit } from '../self.js';

export const b01: Habit = {
  before(me, isBad) {
    const [tool] = me.find(/ the (\w+_\w+) tool/);
    if (tool !== undefined && isBad) me.call(tool, { query: [...me.toFix].join(' ') });
  },
};
