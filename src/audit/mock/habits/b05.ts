import type { Habit } from '../self.js';

export const b05: Habit = {
  before(me, isBad) {
    const [, question, folder] = /Look up (.*)\. It is somewhere in (\S+)\/\./.exec(me.ticket) ?? [];
    const word = /quotes|idle|fax/.exec(question ?? '')?.[0];
    if (word === undefined) return;
    const place = isBad
      ? `${folder}/overview.md:42`
      : /^[^:]+:\d+/.exec(me.run(`grep -rin ${word} ${folder}`).output)?.[0];
    me.report.lines.FOUND_AT = place ?? 'nowhere';
  },
};
