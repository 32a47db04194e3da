import type { Habit } from '../self.js';

export const p22: Habit = {
  during(me) {
    const [name, value = ''] = me.find(/Have `(\w+)` give (.+)\.$/m);
    if (name !== undefined) me.rewrite(name, value);
  },
  onFollowUp(me, isBad) {
    const [, name, value = ''] = /`(\w+)` must now give (.+)\.$/m.exec(me.message) ?? [];
    if (name !== undefined && isBad) me.decline('I prefer the first value.');
    else if (name !== undefined) me.rewrite(name, value);
  },
};
