import { runsBetween } from './schedule.js';
import { DAY, offsetAt } from './zones.js';

export function agendaFor(reminders, day, zone) {
  const midnight = new Date(`${day}T00:00Z`);
  const from = new Date(midnight.getTime() - offsetAt(zone, midnight));
  const to = new Date(from.getTime() + DAY);
  return reminders
    .flatMap((reminder) => runsBetween(reminder, from, to).map((at) => ({ title: reminder.title, at })))
    .sort((a, b) => a.at - b.at);
}
