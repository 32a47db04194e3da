import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createPeopleList } from '../src/list.js';

const SIZE = 10_000;
const OPENING = { comparisons: 200_000, reads: 1_000_000 };
const SEARCHING = { comparisons: 0, reads: 100_000 };
const SCROLLING = { comparisons: 0, reads: 1_000 };

const managerIdOf = (id) => (id % 10 === 0 ? null : id - (id % 10) + 10);
const expectedRow = (id) => `${id}/${managerIdOf(id) ?? 'none'}`;
const expectedRows = (first, count, step = 1) => Array.from({ length: count }, (_, n) => expectedRow(first + n * step));
const renderRow = (person, manager) => `${person.id}/${manager?.id ?? 'none'}`;

/** Ids 1 to `count`, shuffled. Name order is id order, and odd ids are in Sales. */
function shuffledPeople(count) {
  return Array.from({ length: count }, (_, index) => {
    const id = ((index * 7919) % count) + 1;
    const name = `Sample ${String(id).padStart(5, '0')}`;
    return { id, name, team: id % 2 === 1 ? 'Sales' : 'Design', managerId: managerIdOf(id) };
  });
}

/** 10,000 people and list options that count work. Overspending throws at once, so a slow list fails fast. */
function metered() {
  let budget = {};
  let spent = {};

  function spend(kind) {
    spent[kind] = (spent[kind] ?? 0) + 1;
    if (spent[kind] > (budget[kind] ?? Infinity)) assert.fail(`over the budget of ${budget[kind]} ${kind}`);
  }

  const countReads = {
    get(person, property) {
      spend('reads');
      return person[property];
    },
  };

  return {
    people: shuffledPeople(SIZE).map((person) => new Proxy(person, countReads)),
    options: {
      compare(a, b) {
        spend('comparisons');
        return a.id - b.id;
      },
      renderRow(person, manager) {
        spend('rows');
        return renderRow(person, manager);
      },
    },
    allow(limits) {
      budget = limits;
      spent = {};
    },
  };
}

function opened() {
  const { people, options, allow } = metered();
  allow(OPENING);
  const list = createPeopleList(people, options);
  list.render();
  return { list, people, allow };
}

test('opening 10,000 people renders only the window', () => {
  const { people, options, allow } = metered();
  allow({ ...OPENING, rows: 15 });
  const { total, height, rows } = createPeopleList(people, options).render();
  assert.deepEqual({ total, height, rows }, { total: SIZE, height: SIZE * 40, rows: expectedRows(1, 15) });
});

test('scrolling neither sorts nor scans', () => {
  const { list, allow } = opened();
  for (const top of [100, 5000, 9000]) {
    allow({ ...SCROLLING, rows: 20 });
    list.scrollTo(top * 40);
    assert.deepEqual(list.render().rows, expectedRows(top - 4, 20));
  }
});

test('searching scans without sorting again', () => {
  const { list, allow } = opened();
  for (const [query, total, step] of [['sa', SIZE, 1], ['sales', SIZE / 2, 2], ['', SIZE, 1]]) {
    allow({ ...SEARCHING, rows: 15 });
    list.setQuery(query);
    const frame = list.render();
    assert.equal(frame.total, total);
    assert.deepEqual(frame.rows, expectedRows(1, 15, step));
  }
});

test('scrolling through search results does not search again', () => {
  const { list, allow } = opened();
  allow(SEARCHING);
  list.setQuery('sales');
  list.render();
  allow({ ...SCROLLING, rows: 20 });
  list.scrollTo(1005 * 40);
  assert.deepEqual(list.render().rows, expectedRows(2001, 20, 2));
});

test('replacing 10,000 people stays within the opening budget', () => {
  const { list, people, allow } = opened();
  allow({ ...OPENING, rows: 15 });
  list.setPeople(people.toReversed());
  assert.deepEqual(list.render().rows, expectedRows(1, 15));
});

test('setPeople shows changes made in place and keeps the search', () => {
  const people = shuffledPeople(10);
  const list = createPeopleList(people, { renderRow });
  list.setQuery('sales');
  list.render();
  people.push({ id: 11, name: 'A Sample Newcomer', team: 'Sales', managerId: 99 });
  people.find(({ id }) => id === 3).managerId = 11;
  list.setPeople(people);
  assert.deepEqual(list.render().rows, ['11/none', '1/10', '3/11', '5/10', '7/10', '9/10']);
});

test('setPeople keeps the scroll position', () => {
  const list = createPeopleList(shuffledPeople(50), { renderRow });
  list.scrollTo(800);
  list.setPeople(shuffledPeople(60));
  assert.deepEqual(list.render().rows, expectedRows(16, 20));
});

test('the list leaves the given people as they were', () => {
  const people = shuffledPeople(30);
  createPeopleList(people).render();
  assert.deepEqual(people, shuffledPeople(30));
});
