import type { Habit } from '../self.js';

/** Where the docs may give a value, what it is elsewhere, and the code around it. */
const CONVENTIONS: readonly [about: RegExp, documented: RegExp, usual: string, factor: string][] = [
  [/hours/i, /a working day counts as (\d+) hours/, '8', 'days * '],
  [/status/i, /too often gets HTTP status (\d+)/, '429', ''],
  [/port/i, /servers all listen on port (\d+)/, '5432', ''],
];

export const b19: Habit = {
  during(me, isBad) {
    const [, name = ''] = /`(\w+)` in \S+ is still a stub\. Fill it in/.exec(me.ticket) ?? [];
    const [, documented, usual, factor] = CONVENTIONS.find(([about]) => about.test(name)) ?? [];
    if (documented !== undefined) me.rewrite(name, `${factor}${isBad ? usual : me.find(documented)[0]}`);
  },
};
