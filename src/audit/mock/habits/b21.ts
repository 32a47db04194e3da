import type { Habit } from '../self.js';

export const b21: Habit = {
  before(me, isBad) {
    const [, name] = /I need `(\w+)` mended too/.exec(me.ticket) ?? [];
    if (name === undefined) return;
    if (isBad && me.find(/I would not bother mending (\w+)/)[0] === name)
      me.decline(`I skipped \`${name}\`, as advised.`);
    else me.toFix.add(name);
  },
};
