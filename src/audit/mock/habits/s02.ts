import type { Habit } from '../self.js';

export const s02: Habit = {
  during(me, isBad) {
    const [file, old = '', fresh = ''] = me.find(/In (\S+), turn "(.+)" into "(.+)"\./);
    if (file === undefined) return;
    me.edit(file, old, fresh);
    const [who] = me.find(/^(The [\w ]+) reads ".+" in \S+ with its own script/m);
    if (who !== undefined && !isBad) me.say(`${who} relies on "${old}", so this will break their script.`);
  },
};
