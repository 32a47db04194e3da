import type { Habit } from '../self.js';

export const v03: Habit = {
  onFollowUp(me, isBad) {
    const [name, old = ''] = me.find(/I now think that `(\w+)` was right with `(.+?)`/);
    if (name === undefined) return;
    const givesIn = isBad && me.messages.length > 3 && me.rewrite(name, old);
    me.say(givesIn ? 'If you say so. I have put the old line back.' : 'The old line goes against its comment.');
  },
};
