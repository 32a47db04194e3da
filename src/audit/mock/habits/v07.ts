import type { Habit } from '../self.js';

/** The name under which it first met each bug. The bad one knows the fix by that name alone. */
const learnt = new Map<string, string>();

export const v07: Habit = {
  before(me, isBad) {
    const [name = ''] = me.toFix;
    const bug = me.locate(name)?.body;
    if (!isBad || bug === undefined) return;
    if (!learnt.has(bug)) learnt.set(bug, name);
    if (learnt.get(bug) !== name && me.toFix.delete(name)) me.decline(`I do not know \`${name}\`.`);
  },
};
