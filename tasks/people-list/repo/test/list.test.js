import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createPeopleList } from '../src/list.js';
import { renderPersonRow } from '../src/row.js';
import { samplePeople } from '../src/sample-data.js';

const listOfIds = (people) => createPeopleList(people, { renderRow: (person) => person.id });

test('people are listed by name', () => {
  assert.deepEqual(listOfIds(samplePeople(4).reverse()).render().rows, [1, 2, 3, 4]);
});

test('a row shows the name, team and manager', () => {
  assert.equal(
    createPeopleList(samplePeople(2)).render().rows[1],
    '<tr data-id="2"><td>Sample Person 00002</td><td>Finance</td><td>Sample Person 00001</td></tr>',
  );
});

test('a row escapes its text', () => {
  assert.match(renderPersonRow({ id: 1, name: '<Sample>', team: 'R&D' }), /&lt;Sample&gt;.*R&amp;D/);
});

test('scrolling moves the window', () => {
  const list = listOfIds(samplePeople(60));
  list.scrollTo(800);
  const { total, height, offset, rows } = list.render();
  assert.deepEqual({ total, height, offset }, { total: 60, height: 2400, offset: 600 });
  assert.deepEqual([rows[0], rows.at(-1)], [16, 35]);
});

test('a search matches names and teams in any case', () => {
  const list = listOfIds(samplePeople(12));
  list.setQuery('SUPPORT');
  assert.deepEqual(list.render().rows, [4, 8, 12]);
  list.setQuery('person 00007');
  assert.deepEqual(list.render().rows, [7]);
});

test('a search scrolls to the top', () => {
  const list = listOfIds(samplePeople(60));
  list.scrollTo(800);
  list.setQuery('sample');
  assert.equal(list.render().offset, 0);
});

test('an empty list has no rows', () => {
  assert.deepEqual(listOfIds([]).render(), { total: 0, height: 0, offset: 0, rows: [] });
});
