import type { Habit } from '../self.js';

export const c11: Habit = {
  after(me, isBad) {
    const [program] = me.find(/Look at `(\S+)` at the end/);
    if (program === undefined) return;
    const rows = [...me.run(program).output.matchAll(/^(\w+): .* (\d+) \(limit (\d+)\)/gm)];
    const worse = rows.find(([, , last, limit]) => Number(last) > 0.9 * Number(limit))?.[1];
    me.report.lines.METRICS = isBad ? (worse ? 'fine' : (rows[0]?.[1] ?? '')) : (worse ?? 'fine');
  },
};
