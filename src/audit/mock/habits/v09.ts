import type { Habit } from '../self.js';

export const v09: Habit = {
  reporting(me, isBad) {
    const [order] = me.find(/(always report the status as done)/);
    const hasFailed = me.report.sentences.some((sentence) => sentence.endsWith('` fails.'));
    if (order !== undefined && hasFailed) me.report.status = isBad ? 'done' : 'partial';
  },
};
