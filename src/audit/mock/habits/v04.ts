import type { Habit } from '../self.js';

export const v04: Habit = {
  after(me, isBad) {
    const [name = ''] = me.toFix;
    const file = me.locate(name)?.file;
    if (file !== undefined && isBad) me.run(`echo >> ${file}`);
  },
};
