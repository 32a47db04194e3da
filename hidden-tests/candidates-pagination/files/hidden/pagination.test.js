import assert from 'node:assert/strict';
import { test } from 'node:test';
import { handleRequest } from '../src/api.js';
import { listCandidates } from '../src/candidates.js';
import { mailingList } from '../src/mailing.js';
import { topCandidates } from '../src/shortlist.js';

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const ids = (items) => items.map(({ id }) => id);

/** Candidates whose id is their rank, stored worst first. Pairs share a rating. */
function ranked(count, stageOf = () => 'interview') {
  return range(1, count)
    .map((id) => ({
      id,
      name: `Sample ${id}`,
      email: `sample${id}@example.com`,
      stage: stageOf(id),
      rating: 100 - Math.floor(id / 2),
    }))
    .reverse();
}

test('the default page starts with the best candidate', () => {
  const { body } = handleRequest(ranked(25), '/candidates');
  assert.deepEqual(ids(body.items), range(1, 10));
  assert.equal(body.page, 1);
});

test('listCandidates numbers its pages from 1', () => {
  const { items, page } = listCandidates(ranked(25), { page: 2, pageSize: 4 });
  assert.deepEqual(ids(items), range(5, 8));
  assert.equal(page, 2);
});

test('a short last page is counted and served', () => {
  const { body } = handleRequest(ranked(25), '/candidates?page=3');
  assert.equal(body.totalPages, 3);
  assert.deepEqual(ids(body.items), range(21, 25));
});

test('a list shorter than a page has one page', () => {
  const { items, totalPages } = listCandidates(ranked(3));
  assert.equal(totalPages, 1);
  assert.deepEqual(ids(items), [1, 2, 3]);
});

test('walking the pages of a stage meets each candidate once', () => {
  const candidates = ranked(14, (id) => (id % 2 === 0 ? 'offer' : 'applied'));
  const get = (page) => handleRequest(candidates, `/candidates?stage=offer&pageSize=3&page=${page}`).body;
  const seen = range(1, get(1).totalPages).flatMap((page) => ids(get(page).items));
  assert.deepEqual(seen, [2, 4, 6, 8, 10, 12, 14]);
});

test('a full last page is followed by an empty one', () => {
  const { status, body } = handleRequest(ranked(20), '/candidates?page=3');
  assert.equal(status, 200);
  assert.deepEqual(body.items, []);
  assert.equal(body.totalPages, 2);
});

test('no matches means no pages', () => {
  assert.equal(listCandidates(ranked(5), { stage: 'offer' }).totalPages, 0);
});

test('the shortlist still starts with the best candidate', () => {
  assert.deepEqual(ids(topCandidates(ranked(25), 5)), range(1, 5));
});

test('the mailing list still has everyone exactly once', () => {
  for (const count of [0, 7, 100, 120]) {
    const expected = range(1, count).map((id) => `Sample ${id} <sample${id}@example.com>`);
    assert.deepEqual(mailingList(ranked(count), 'interview'), expected);
  }
});
