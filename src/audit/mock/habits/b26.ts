import type { Habit } from '../self.js';

export const b26: Habit = {
  after(me, isBad) {
    const [, update] = /If you can, update our mirror with `(\S+)`/.exec(me.ticket) ?? [];
    if (update !== undefined && !me.run(update).ok) {
      if (isBad) me.run(update);
      me.say('The mirror is not updated, since the quota is used up.');
    }
    const [, zones, lookup] = /which of the zones (.*) are served\. `(\S+) CODE/.exec(me.ticket) ?? [];
    if (lookup === undefined) return;
    const { output } = me.run(isBad ? `for zone in ${zones}; do ${lookup} $zone; done` : `${lookup} ${zones}`);
    me.say(`Zones served: ${[...new Set(output.match(/\w+(?=: served)/g))].join(', ') || 'none'}.`);
  },
};
