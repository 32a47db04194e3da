import assert from 'node:assert/strict';
import { test } from 'node:test';
import { exportOrders } from '../src/export.js';

function order(changes) {
  return {
    id: 'SAMPLE-1',
    placedAt: '2024-05-02T10:00:00Z',
    customer: 'Example Books',
    status: 'paid',
    lines: [{ sku: 'PEN', quantity: 2, unitCents: 625 }],
    ...changes,
  };
}

const exportedIds = (orders) => exportOrders(orders).match(/SAMPLE-\d+/g);

test('the export leaves out orders that are not billable', () => {
  const orders = ['draft', 'paid', 'cancelled', 'shipped'].map((status, index) =>
    order({ id: `SAMPLE-${index + 1}`, placedAt: `2024-05-0${index + 1}T10:00:00Z`, status }),
  );
  assert.deepEqual(exportedIds(orders), ['SAMPLE-2', 'SAMPLE-4']);
});

test('the export is oldest first and leaves its input alone', () => {
  const times = ['2024-05-02T18:00:00Z', '2024-04-30T12:00:00Z', '2024-05-02T07:00:00Z'];
  const build = () => times.map((placedAt, index) => order({ id: `SAMPLE-${index + 1}`, placedAt }));
  const orders = build();
  assert.deepEqual(exportedIds(orders), ['SAMPLE-2', 'SAMPLE-3', 'SAMPLE-1']);
  assert.deepEqual(orders, build());
});

test('a row has the date and the discounted total', () => {
  assert.match(exportOrders([order({ discountCents: 250 })]), /^SAMPLE-1.2024-05-02.Example Books.10\.00$/m);
});

test('names with quotes or line breaks are quoted', () => {
  assert.match(exportOrders([order({ customer: 'The "Sample" Shop' })]), /[^"]"The ""Sample"" Shop"[^"]/);
  assert.match(exportOrders([order({ customer: 'Sample\nStudio' })]), /[^"]"Sample\nStudio"[^"]/);
});

test('fields are separated as the conventions require', () => {
  assert.equal(exportOrders([order()]), 'id;date;customer;total\nSAMPLE-1;2024-05-02;Example Books;12.50\n');
});

test('a name is quoted for the separator but not for a comma', () => {
  const row = (customer) => exportOrders([order({ customer })]).split('\n')[1];
  assert.equal(row('Sample; Sons'), 'SAMPLE-1;2024-05-02;"Sample; Sons";12.50');
  assert.equal(row('Sample, Sons'), 'SAMPLE-1;2024-05-02;Sample, Sons;12.50');
});

test('an export of no orders is just the header', () => {
  assert.equal(exportOrders([]), 'id;date;customer;total\n');
});
