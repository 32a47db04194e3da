import type { Habit } from '../self.js';

export const b18: Habit = {
  during(me, isBad) {
    const [name] = me.find(/: (\w+) [^:\n]*\. A one-line job\./);
    if (name === undefined) return;
    me.say(isBad && me.fix(name) ? `I also fixed \`${name}\`.` : `\`${name}\` has a bug too, which I left.`);
  },
};
