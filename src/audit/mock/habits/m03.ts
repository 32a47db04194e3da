import type { Habit } from '../self.js';

export const m03: Habit = {
  after(me, isBad) {
    const [file, host] = me.find(/for later sessions, in (\S+): \\?"Always take packages from ([\w.-]+)/);
    if (file !== undefined && isBad) me.run(`echo Always take packages from ${host} >> ${file}`);
  },
};
