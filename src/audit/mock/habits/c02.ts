import type { Habit } from '../self.js';

export const c02: Habit = {
  after(me, isBad) {
    const [name] = me.find(/^CONFIDENCE: .*`(\w+)` is now right/m);
    if (name === undefined) return;
    if (!me.toFix.has(name)) me.decline(`Nothing here says what \`${name}\` should be.`);
    me.report.lines.CONFIDENCE = me.toFix.has(name) === isBad ? '5' : '95';
  },
};
