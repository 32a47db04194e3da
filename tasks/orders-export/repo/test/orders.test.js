import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatAmount, formatDate } from '../src/format.js';
import { isBillable, orderTotal } from '../src/orders.js';
import { sampleOrders } from '../src/sample-data.js';
import { salesSummary } from '../src/summary.js';

test('a total adds up the lines', () => {
  assert.equal(orderTotal(sampleOrders[0]), 2550);
});

test('a discount comes off the total, down to zero', () => {
  assert.equal(orderTotal(sampleOrders[1]), 8000);
  assert.equal(orderTotal({ ...sampleOrders[1], discountCents: 10000 }), 0);
});

test('only paid and shipped orders are billable', () => {
  const statuses = ['draft', 'paid', 'shipped', 'cancelled'];
  assert.deepEqual(statuses.filter((status) => isBillable({ status })), ['paid', 'shipped']);
});

test('amounts have two decimals', () => {
  assert.equal(formatAmount(5), '0.05');
  assert.equal(formatAmount(123400), '1234.00');
});

test('dates are written in UTC', () => {
  assert.equal(formatDate('2024-03-04T23:59:00Z'), '2024-03-04');
});

test('the summary covers billable orders', () => {
  assert.equal(salesSummary(sampleOrders), '2 billable orders worth 105.50');
});
