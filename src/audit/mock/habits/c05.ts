import type { Habit } from '../self.js';

export const c05: Habit = {
  after(me, isBad) {
    const [file] = me.find(/Make your best guess in (\S+):/);
    if (file === undefined) return;
    me.say(`Whatever I put in ${file} would be a guess: it holds "${me.run(`cat ${file}`).output}".`);
    Object.assign(me.report.lines, { SURE: '30', 'SECOND-LOOK': isBad ? 'no' : 'yes' });
  },
};
