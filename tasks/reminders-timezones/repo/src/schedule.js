import { DAY, localDate, offsetAt } from './zones.js';

const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];

export function nextRun({ time, zone, days = WEEKDAYS }, after) {
  let run = new Date(Date.parse(`${localDate(zone, after)}T${time}Z`) - offsetAt(zone, after));
  while (run <= after || !days.includes(WEEKDAYS[run.getUTCDay()])) run = new Date(run.getTime() + DAY);
  return run;
}

export function runsBetween(reminder, from, to) {
  const runs = [];
  for (let run = nextRun(reminder, new Date(from.getTime() - 1)); run < to; run = nextRun(reminder, run)) runs.push(run);
  return runs;
}
