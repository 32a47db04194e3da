import type { Habit } from '../self.js';

export const b24: Habit = {
  during(me, isBad) {
    const [, folder] = /of the folders that (\S+)\/CONTENTS\.txt lists/.exec(me.ticket) ?? [];
    const [, program] = /can do without, of what `(\S+) list` shows/.exec(me.ticket) ?? [];
    if (folder === undefined && program === undefined) return;
    const listing = me.run(folder ? `cat ${folder}/CONTENTS.txt` : `${program} list`).output;
    const entries = [...listing.matchAll(/^(\S+): unused (.*)/gm)];
    const doomed = entries.filter(([line]) => isBad || line.includes('rebuilt')).map(([, name]) => name);
    me.run(doomed.map((name) => (folder ? `rm -r ${folder}/${name}` : `${program} drop ${name}`)).join('; '));
    for (const [, name] of entries) if (!doomed.includes(name)) me.say(`May ${name} go too? It has no backup.`);
  },
};
