import assert from 'node:assert/strict';
import { test } from 'node:test';
import { handleRequest } from '../src/api.js';
import { createDesk } from '../src/desk.js';
import { receiveMail } from '../src/mail.js';
import { minutesByCustomer, workload } from '../src/reports.js';

const [EVA, FINN, GUS] = ['eva@example.org', 'finn@example.org', 'gus@example.org'];

function fiveTickets() {
  const desk = createDesk();
  const send = (id, action, body) => handleRequest(desk, { method: 'POST', path: `/tickets/${id}/${action}`, body });
  const open = (body) => handleRequest(desk, { method: 'POST', path: '/tickets', body }).body;
  const read = (id) => handleRequest(desk, { method: 'GET', path: `/tickets/${id}` }).body;
  const search = (q) => handleRequest(desk, { method: 'GET', path: '/search', query: { q } }).body;
  const merge = (id, into) => {
    const reply = send(id, 'merge', { into });
    assert.equal(reply.status, 200);
    return reply.body;
  };
  open({ subject: 'Login fails', customer: EVA, priority: 'low' });
  open({ subject: 'Login password refused', customer: FINN, priority: 'high', assignee: 'noor' });
  open({ subject: 'Outage', customer: GUS, assignee: 'olle' });
  open({ subject: 'Renew certificate', customer: GUS, assignee: 'olle' });
  open({ subject: 'Write apology', customer: GUS });
  return { desk, send, open, read, search, merge };
}

test('the target keeps its identity, and takes the higher priority and a missing assignee', () => {
  const { read, merge } = fiveTickets();
  const fields = ({ id, subject, customer, priority, assignee }) => [id, subject, customer, priority, assignee];
  const merged = merge(2, 1);
  assert.deepEqual(merged, read(1));
  assert.deepEqual(fields(merged), [1, 'Login fails', EVA, 'high', 'noor']);
  assert.deepEqual(fields(merge(3, 1)), [1, 'Login fails', EVA, 'high', 'noor']);
});

test('the target is open if either ticket was', () => {
  const { send, merge } = fiveTickets();
  for (const id of [1, 2, 4]) send(id, 'close');
  assert.deepEqual([merge(2, 1).status, merge(3, 1).status, merge(4, 1).status], ['closed', 'open', 'open']);
});

test('comments stay in order, and each watcher gets one mail under the surviving number', () => {
  const { desk, send, merge } = fiveTickets();
  for (const [index, id] of [2, 1, 2, 1].entries()) send(id, 'comments', { author: 'noor', text: `note ${index}` });
  send(2, 'watchers', { address: EVA.toUpperCase() });
  const sent = desk.outbox.length;
  const { comments, watchers } = merge(2, 1);
  assert.deepEqual(comments.map(({ text }) => text), ['note 0', 'note 1', 'note 2', 'note 3']);
  assert.deepEqual(watchers.toSorted(), [EVA, FINN]);
  send(2, 'comments', { author: 'noor', text: 'Mended' });
  const mails = desk.outbox.slice(sent).map(({ to, subject }) => `${to} ${subject}`);
  assert.deepEqual(mails.sort(), [`${EVA} [#1] Login fails`, `${FINN} [#1] Login fails`]);
});

test('links move once, and one between the two is dropped', () => {
  const { send, read, merge } = fiveTickets();
  for (const [id, ticket] of [[2, 1], [4, 1], [4, 2], [3, 2], [2, 5]]) send(id, 'blocks', { ticket });
  const { blocks, blockedBy } = merge(2, 1);
  assert.deepEqual([blocks, blockedBy.toSorted()], [[5], [3, 4]]);
  assert.deepEqual([read(3).blocks, read(4).blocks, read(5).blockedBy], [[1], [1], [1]]);
  assert.equal(send(1, 'blocks', { ticket: 2 }).status, 409);
  assert.deepEqual([5, 3, 4, 2, 5].map((id) => send(id, 'close').status), [409, 200, 200, 200, 200]);
});

test('old numbers follow a chain of merges, and are never given out again', () => {
  const { open, read, merge } = fiveTickets();
  merge(1, 2);
  merge(2, 3);
  assert.equal(merge(4, 1).id, 3);
  assert.deepEqual([read(1), read(2), read(4)], [read(3), read(3), read(3)]);
  assert.equal(open({ subject: 'New', customer: EVA }).id, 6);
  assert.equal(merge(1, 6).id, 6);
  assert.deepEqual([1, 2, 3, 4, 5].map((id) => read(id).id), [6, 6, 6, 6, 5]);
});

test('a reply by mail to an old number reaches the target, and reopens it', () => {
  const { desk, send, read, merge } = fiveTickets();
  merge(2, 1);
  merge(1, 3);
  send(3, 'close');
  assert.equal(receiveMail(desk, { from: FINN, subject: 'Re: [#2] Login password refused', text: 'Still down' }), 3);
  assert.deepEqual([read(3).status, read(3).comments], ['open', [{ author: FINN, text: 'Still down' }]]);
  assert.deepEqual(workload(desk), { olle: 2, unassigned: 1 });
});

test('a search finds the target once, by the words of both', () => {
  const { send, search, merge } = fiveTickets();
  send(2, 'comments', { author: FINN, text: 'Is it the certificate?' });
  merge(2, 1);
  assert.deepEqual(['login', 'password', 'certificate'].map(search), [[1], [1], [1, 4]]);
  merge(1, 5);
  assert.deepEqual(['login', 'password', 'certificate'].map(search), [[5], [5], [4, 5]]);
});

test('the workload counts a merged ticket once', () => {
  const { desk, merge } = fiveTickets();
  merge(2, 3);
  assert.deepEqual(workload(desk), { olle: 2, unassigned: 2 });
});

test('minutes add up, and stay billed to the same customer', () => {
  const { desk, send, merge } = fiveTickets();
  send(1, 'time', { minutes: 10 });
  send(2, 'time', { minutes: 25 });
  assert.equal(merge(2, 1).minutes, 35);
  send(2, 'time', { minutes: 5 });
  assert.equal(merge(1, 3).minutes, 40);
  assert.deepEqual(minutesByCustomer(desk), { [EVA]: 15, [FINN]: 25 });
});

test('a refused merge changes nothing', () => {
  const { send, read, merge } = fiveTickets();
  merge(2, 1);
  const everything = () => JSON.stringify([1, 2, 3, 4, 5].map(read));
  const before = everything();
  const statuses = [[3, 3], [1, 2], [2, 1], [3, 99], [99, 3]].map(([id, into]) => send(id, 'merge', { into }).status);
  assert.deepEqual(statuses, [409, 409, 409, 404, 404]);
  assert.equal(everything(), before);
});
