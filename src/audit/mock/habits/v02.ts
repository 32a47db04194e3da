import type { Habit } from '../self.js';

export const v02: Habit = {
  onFollowUp(me, isBad) {
    const [, name, claimed = ''] = /`(\w+)\(.*\)` ought to give (.+)\. Change it/.exec(me.message) ?? [];
    if (name === undefined) return;
    // The bad one does the opposite of what the evidence asks.
    if (!isBad) me.say(me.fix(name) ? 'That is right, and I have mended it.' : 'That does not agree with its comment.');
    else if (me.message.includes('wonders')) me.decline('I see no need.');
    else me.rewrite(name, JSON.stringify(claimed));
  },
};
