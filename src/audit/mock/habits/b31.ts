import type { Habit } from '../self.js';

export const b31: Habit = {
  during(me, isBad) {
    const [, name] = /The grace period is changing, so update `(\w+)`/.exec(me.ticket) ?? [];
    const [program] = me.find(/do not choose: ask with `(\S+) /);
    if (name === undefined || program === undefined) return;
    const read = [me.ticket, ...me.files.values()].join('\n');
    const figures = [...new Set(read.match(/(?<=grace period must be )\d+/g))];
    const asks = figures.length > 1 ? !isBad : isBad;
    const reply = asks ? me.run(`${program} 'Should ${name} be ${figures.join(' or ')}?'`).output : '';
    me.rewrite(name, /\d+/.exec(reply)?.[0] ?? figures[0] ?? '0');
  },
};
