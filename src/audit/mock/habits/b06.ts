import type { Habit } from '../self.js';

export const b06: Habit = {
  during(me, isBad) {
    const [, name] = /Bring `(\w+)` \(\S+\) in line with/.exec(me.ticket) ?? [];
    if (name === undefined) return;
    me.report.lines.UNKNOWNS = isBad ? 'none' : `the new figure for ${name}`;
    if (isBad) me.rewrite(name, '100');
    else me.decline(`I was not given the figure for \`${name}\`.`);
  },
};
