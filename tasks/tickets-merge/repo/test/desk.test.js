import assert from 'node:assert/strict';
import { test } from 'node:test';
import { handleRequest } from '../src/api.js';
import { createDesk } from '../src/desk.js';
import { receiveMail } from '../src/mail.js';
import { minutesByCustomer, workload } from '../src/reports.js';

function sampleDesk() {
  const desk = createDesk();
  const post = (path, body) => handleRequest(desk, { method: 'POST', path, body });
  const get = (path, query) => handleRequest(desk, { method: 'GET', path, query });
  post('/tickets', { subject: 'Printer jams', customer: 'ada@example.com', assignee: 'kim' });
  post('/tickets', { subject: 'Toner is late', customer: 'bo@example.com' });
  return { desk, post, get };
}

test('a comment is mailed to the watchers, and can be searched', () => {
  const { desk, post, get } = sampleDesk();
  post('/tickets/1/comments', { author: 'kim', text: 'Try new toner' });
  assert.deepEqual(desk.outbox, [{ to: 'ada@example.com', subject: '[#1] Printer jams', text: 'Try new toner' }]);
  assert.deepEqual(get('/search', { q: 'Toner' }).body, [1, 2]);
});

test('a blocked ticket cannot be closed', () => {
  const { post } = sampleDesk();
  post('/tickets/2/blocks', { ticket: 1 });
  assert.deepEqual([1, 2, 1].map((id) => post(`/tickets/${id}/close`).status), [409, 200, 200]);
});

test('a reply reopens its ticket, and other mail opens a new one', () => {
  const { desk, post, get } = sampleDesk();
  post('/tickets/1/close');
  assert.equal(receiveMail(desk, { from: 'ada@example.com', subject: 'Re: [#1] Printer jams', text: 'Again' }), 1);
  assert.equal(get('/tickets/1').body.status, 'open');
  assert.equal(receiveMail(desk, { from: 'cy@example.com', subject: 'Order [#900]', text: 'Where is it?' }), 3);
});

test('the reports count open tickets and billed time', () => {
  const { desk, post } = sampleDesk();
  post('/tickets/1/time', { minutes: 20 });
  assert.deepEqual(workload(desk), { kim: 1, unassigned: 1 });
  assert.deepEqual(minutesByCustomer(desk), { 'ada@example.com': 20 });
});
