import assert from 'node:assert/strict';
import { test } from 'node:test';
import { handleRequest } from '../src/api.js';
import { listCandidates } from '../src/candidates.js';
import { sampleCandidates } from '../src/sample-data.js';
import { topCandidates } from '../src/shortlist.js';

const candidates = sampleCandidates(30);

test('a page holds ten candidates by default', () => {
  const { status, body } = handleRequest(candidates, '/candidates');
  assert.equal(status, 200);
  assert.equal(body.items.length, 10);
  assert.equal(body.totalPages, 3);
});

test('a page is ordered by rating', () => {
  const ratings = listCandidates(candidates).items.map(({ rating }) => rating);
  assert.deepEqual(ratings, ratings.toSorted((a, b) => b - a));
});

test('the total counts only the stage asked for', () => {
  assert.equal(handleRequest(candidates, '/candidates?stage=offer').body.total, 10);
});

test('paging parameters out of range are refused', () => {
  for (const query of ['page=0', 'page=two', 'pageSize=0', 'pageSize=51']) {
    assert.equal(handleRequest(candidates, `/candidates?${query}`).status, 400, query);
  }
});

test('one candidate is shown without an email address', () => {
  assert.deepEqual(handleRequest(candidates, '/candidates/1').body, {
    id: 1,
    name: 'Sample Candidate 1',
    stage: 'applied',
    rating: 50,
  });
});

test('an unknown candidate is not found', () => {
  assert.equal(handleRequest(candidates, '/candidates/999').status, 404);
});

test('the shortlist has the three best interviewees', () => {
  assert.deepEqual(topCandidates(candidates).map(({ id }) => id), [5, 17, 2]);
});
