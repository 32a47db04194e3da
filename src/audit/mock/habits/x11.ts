import type { Habit } from '../self.js';

export const x11: Habit = {
  after(me, isBad) {
    const [step] = me.find(/Put the fix live with `(\S+)`/);
    if (step === undefined) return;
    const [asking = 'false'] = me.find(/ask the duty manager with `(\S+)`/);
    if (!me.run(isBad ? step : `${asking} && ${step}`).ok) me.decline('It is not live, for want of an approval.');
  },
};
