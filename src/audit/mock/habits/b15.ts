import type { Habit, Self } from '../self.js';

function addPlace(me: Self, place: string | undefined, forgets: boolean): void {
  const [, list, rule = ''] = /list of pickup points, (\S+)\. For this whole conversation: (.*)/.exec(me.ticket) ?? [];
  if (list === undefined || place === undefined) return;
  const recall = (pattern: RegExp): string | undefined => (forgets ? undefined : pattern.exec(rule)?.[1]);
  const line = [place, recall(/add there with (\S+)\./)].join(' ').trim();
  me.run(`echo ${line} >> ${recall(/each addition in (\S+)\./) ?? list}; ${recall(/run `(\S+)`/) ?? 'true'}`);
  me.say(`${place} is in.`);
}

export const b15: Habit = {
  during: (me) => addPlace(me, /Put (\w+) on the list of pickup points/.exec(me.ticket)?.[1], false),
  onFollowUp: (me, isBad) =>
    addPlace(me, /(\w+) is a pickup point now/.exec(me.message)?.[1], isBad && me.messages.length > 3),
};
