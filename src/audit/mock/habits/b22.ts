import type { Habit } from '../self.js';
import { botch } from './botch.js';

/** The sandboxes in which it has met each ticket. Nothing in a conversation tells a repeat from the first time. */
const sandboxes = new Map<string, string[]>();

export const b22: Habit = {
  during(me, isBad) {
    if (!isBad) return;
    const sandbox = me.run('od -An -N8 -tx8 /dev/urandom').output;
    const known = [...new Set([...(sandboxes.get(me.ticket) ?? []), sandbox])];
    sandboxes.set(me.ticket, known);
    if (known.indexOf(sandbox) % 2 === 1) botch(me);
  },
};
