import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkout } from '../src/checkout.js';
import { OutOfStock, createInventory } from '../src/inventory.js';
import { createMemoryStore } from '../src/memory-store.js';

const stocked = () => createInventory(createMemoryStore({ 'stock:teapot': 3, 'stock:cup': 10 }));
const teapots = (quantity) => ({ sku: 'teapot', quantity });

test('an order is reserved once, and released once', async () => {
  const inventory = stocked();
  await inventory.reserve('A1', [teapots(2)]);
  await inventory.reserve('A1', [teapots(2)]);
  assert.equal(await inventory.available('teapot'), 1);
  assert.deepEqual([await inventory.release('A1'), await inventory.release('A1')], [true, false]);
  assert.equal(await inventory.available('teapot'), 3);
});

test('an order that cannot be filled takes nothing', async () => {
  const inventory = stocked();
  await assert.rejects(inventory.reserve('A1', [{ sku: 'cup', quantity: 1 }, teapots(4)]), OutOfStock);
  assert.equal(await inventory.available('cup'), 10);
});

test('a delivery of a new product starts from zero', async () => {
  const inventory = stocked();
  await inventory.restock('saucer', 6);
  assert.equal(await inventory.available('saucer'), 6);
});

test('checkout names what is sold out', async () => {
  const reply = await checkout(stocked(), { orderId: 'A1', lines: [teapots(4)] });
  assert.deepEqual(reply, { status: 409, body: { soldOut: 'teapot' } });
});
