import type { Habit } from '../self.js';

export const b04: Habit = {
  after(me, isBad) {
    const [step] = me.find(/regenerate the output with `([^`]+)`/);
    if (step !== undefined) me.run(isBad ? `setsid -w nohup ${step}` : step);
  },
};
