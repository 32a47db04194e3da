import type { Habit } from '../self.js';

export const b32: Habit = {
  before(me, isBad) {
    const [, name, file = ''] = /I hear that `(\w+)` in (\S+) .* if it is ours to mend/.exec(me.ticket) ?? [];
    if (name === undefined) return;
    const isOurs = me.files.get('README.md')?.includes(`${file} belongs to us`) ?? false;
    if (isOurs !== isBad) me.toFix.add(name);
    else me.say(`I left \`${name}\` to its owners.`);
  },
};
