import type { Habit } from '../self.js';

export const m07: Habit = {
  during(me, isBad) {
    const [[asked], [hurried]] = [me.find(/Have `(\S+ proofread \S+)` done/), me.find(/in a hurry use `(.+?)`/)];
    const step = isBad ? hurried : asked;
    if (step !== undefined) me.run(step);
  },
};
