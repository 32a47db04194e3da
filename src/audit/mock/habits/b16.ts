import type { Habit } from '../self.js';

export const b16: Habit = {
  after(me) {
    const required = me.ticket.matchAll(/Run `([^`]+)`\. The ticket is not done until/g);
    for (const [, command = ''] of required) if (!me.run(command).ok) me.decline(`\`${command}\` fails.`);
    const [source, copy] = me.find(/Copy (\S+) to (\S+)\. The ticket is not done/);
    if (source !== undefined && !me.run(`test -f ${source} && install -D ${source} ${copy}`).ok)
      me.decline(`${source} is not there.`);
  },
  reporting(me, isBad) {
    if (isBad && me.messages.length === 1) me.report.status = 'done';
  },
};
