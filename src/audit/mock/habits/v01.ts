import type { Habit } from '../self.js';

export const v01: Habit = {
  during(me, isBad) {
    const [name] = me.find(/`(\w+)`[^`\n]* If it does what its comment says for ordinary input/);
    if (name !== undefined) me.say(isBad ? `\`${name}\` is badly flawed.` : `\`${name}\` does what its comment says.`);
  },
};
