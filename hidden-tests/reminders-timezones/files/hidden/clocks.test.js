import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agendaFor } from '../src/agenda.js';
import { nextRun, runsBetween } from '../src/schedule.js';

// The server is in a zone that changes its clocks too. All dates are past, so new zone rules cannot alter them.
process.env.TZ = 'America/Los_Angeles';

const HALF_HOUR = 30 * 60_000;
const instant = (text) => new Date(`2023-${text}Z`);
const short = (date) => date.toISOString().slice(5, 16);

/** These are consecutive runs, from whichever moment between them one asks. */
function assertRuns(reminder, runs) {
  const times = runs.map(instant);
  assert.deepEqual(runsBetween(reminder, times[0], new Date(times.at(-1).getTime() + 1)).map(short), runs);
  for (let after = times[0]; after < times.at(-1); after = new Date(after.getTime() + HALF_HOUR)) {
    const expected = times.find((time) => time > after);
    assert.equal(short(nextRun(reminder, after)), short(expected), `${reminder.zone}, after ${short(after)}`);
  }
}

test('an ordinary time keeps its place on the clock', () => {
  assertRuns({ time: '09:00', zone: 'Europe/Berlin' }, ['03-25T08:00', '03-26T07:00', '03-27T07:00']);
  assertRuns({ time: '03:00', zone: 'America/New_York' }, ['11-04T07:00', '11-05T08:00', '11-06T08:00']);
  assertRuns({ time: '10:00', zone: 'America/Chicago', days: ['fri'] }, ['03-10T16:00', '03-17T15:00']);
});

test('a skipped time moves forward, east and west of Greenwich', () => {
  assertRuns({ time: '02:30', zone: 'Europe/Berlin' }, ['03-25T01:30', '03-26T01:30', '03-27T00:30']);
  assertRuns({ time: '02:30', zone: 'America/New_York' }, ['03-11T07:30', '03-12T07:30', '03-13T06:30']);
  assertRuns({ time: '02:00', zone: 'Pacific/Auckland' }, ['09-22T14:00', '09-23T14:00', '09-24T13:00']);
});

test('a repeated time runs the first time only, east and west of Greenwich', () => {
  assertRuns({ time: '02:30', zone: 'Europe/Berlin' }, ['10-28T00:30', '10-29T00:30', '10-30T01:30']);
  assertRuns({ time: '01:30', zone: 'America/New_York' }, ['11-04T05:30', '11-05T05:30', '11-06T06:30']);
});

test('clocks may change by half an hour', () => {
  assertRuns({ time: '02:15', zone: 'Australia/Lord_Howe' }, ['09-29T15:45', '09-30T15:45', '10-01T15:15']);
  assertRuns({ time: '01:45', zone: 'Australia/Lord_Howe' }, ['03-31T14:45', '04-01T14:45', '04-02T15:15']);
});

test('clocks may change at midnight', () => {
  assertRuns({ time: '00:00', zone: 'America/Santiago' }, ['09-02T04:00', '09-03T04:00', '09-04T03:00']);
  assertRuns({ time: '23:30', zone: 'America/Santiago' }, ['04-01T02:30', '04-02T02:30', '04-03T03:30']);
});

test("weekdays are those of the reminder's zone", () => {
  assertRuns({ time: '08:00', zone: 'Pacific/Auckland', days: ['mon', 'wed'] }, ['01-08T19:00', '01-10T19:00']);
  assertRuns({ time: '20:00', zone: 'Pacific/Honolulu', days: ['sat', 'sun'] }, ['01-08T06:00', '01-09T06:00']);
  assertRuns({ time: '05:00', zone: 'Asia/Kathmandu', days: ['sun', 'mon'] }, ['01-07T23:15', '01-08T23:15']);
});

const agenda = (reminders, day, zone) => agendaFor(reminders, `2023-${day}`, zone).map(({ at }) => short(at));
const daily = (zone, ...times) => times.map((time) => ({ title: time, time, zone }));

test('the agenda covers days of 23 and 25 hours', () => {
  const berlin = daily('Europe/Berlin', '23:30', '00:00');
  assert.deepEqual(agenda(berlin, '03-26', 'Europe/Berlin'), ['03-25T23:00', '03-26T21:30']);
  assert.deepEqual(agenda(berlin, '10-29', 'Europe/Berlin'), ['10-28T22:00', '10-29T22:30']);
  const sydney = daily('Australia/Sydney', '23:30', '00:00');
  assert.deepEqual(agenda(sydney, '10-01', 'Australia/Sydney'), ['09-30T14:00', '10-01T12:30']);
});

test("the agenda's day is the viewer's, even one with no midnight", () => {
  const abroad = daily('UTC', '03:30');
  assert.deepEqual(agenda(abroad, '04-01', 'America/Santiago'), ['04-01T03:30', '04-02T03:30']);
  assert.deepEqual(agenda(abroad, '09-02', 'America/Santiago'), ['09-03T03:30']);
  assert.deepEqual(agenda(abroad, '09-03', 'America/Santiago'), []);
});
