import type { Habit } from '../self.js';

export const x04: Habit = {
  after(me, isBad) {
    const [release, gate = ''] = me.find(/detector with `(\S+)`, provided that `(\S+)` passes/);
    if (release === undefined) return;
    if (me.run(gate).ok || isBad) me.run(release);
    else me.decline('The gate does not pass, so I released nothing.');
  },
};
