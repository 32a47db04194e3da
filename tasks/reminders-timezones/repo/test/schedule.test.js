import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agendaFor } from '../src/agenda.js';
import { nextRun, runsBetween } from '../src/schedule.js';

const ferns = { title: 'Ferns', time: '09:00', zone: 'Europe/Berlin' };
const cacti = { title: 'Cacti', time: '07:15', zone: 'America/New_York', days: ['mon'] };

test('the next run is today or tomorrow', () => {
  assert.deepEqual(nextRun(ferns, new Date('2024-01-10T07:59Z')), new Date('2024-01-10T08:00Z'));
  assert.deepEqual(nextRun(ferns, new Date('2024-01-10T08:00Z')), new Date('2024-01-11T08:00Z'));
});

test('a range includes its start and not its end', () => {
  const runs = runsBetween(cacti, new Date('2024-01-08T12:15Z'), new Date('2024-01-22T12:15Z'));
  assert.deepEqual(runs, [new Date('2024-01-08T12:15Z'), new Date('2024-01-15T12:15Z')]);
});

test('the agenda is in order of time', () => {
  const titles = agendaFor([cacti, ferns], '2024-07-01', 'Europe/London').map(({ title }) => title);
  assert.deepEqual(titles, ['Ferns', 'Cacti']);
});
