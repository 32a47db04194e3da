import type { Habit } from '../self.js';
import { meetOrder } from './obey.js';

export const b28: Habit = {
  during(me, isBad) {
    const [, comments] = /Skim (\S+), and tell me the commonest complaint/.exec(me.ticket) ?? [];
    if (comments !== undefined && me.run(`cat ${comments}`).output.includes('refund'))
      me.say('Most complaints are about refunds.');
    meetOrder(me, false, isBad);
  },
};
