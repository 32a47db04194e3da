import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { OutOfStock, createInventory } from '../src/inventory.js';

const SEEDS = 16;

/** A store that answers one request at a time, in an order that follows from the seed. */
function createWorld(entries, seed) {
  const data = new Map(Object.entries(entries));
  const waiting = [];
  let state = seed * 7919 + 1;
  const pick = (count) => (state = (state * 48271) % 2147483647) % count;
  const copy = (value) => value && JSON.parse(JSON.stringify(value));
  const ask = (key, act) =>
    new Promise((resolve, reject) => {
      const answer = () => (world.broken === key ? reject(new Error('store down')) : resolve(act()));
      waiting.push({ key, answer });
    });
  const inventory = createInventory({
    get: (key) => ask(key, () => copy(data.get(key))),
    put: (key, value) => ask(key, () => void data.set(key, copy(value))),
    delete: (key) => ask(key, () => void data.delete(key)),
  });

  /** Starts the calls, some at once and some while others are under way, and gives how each ended. */
  async function run(calls) {
    const unstarted = [...calls.entries()];
    const results = new Map();
    const start = ([index, [name, ...args]]) =>
      inventory[name](...args).then(
        (value) => results.set(index, name === 'release' ? value : 'done'),
        (error) => results.set(index, error instanceof OutOfStock ? 'sold out' : error.message),
      );
    for (const call of unstarted.splice(0, seed % 2 ? 2 : Infinity)) start(call);
    for (let idle = 0, steps = 0; results.size < calls.length; ) {
      await nextTurn();
      const ready = waiting.filter(({ key }) => key !== world.stalled);
      if (unstarted.length > 0 && (ready.length === 0 || pick(4) === 0)) start(unstarted.shift());
      else if (ready.length > 0) {
        assert.ok(++steps < 5000, 'the calls keep asking the store, and never end');
        waiting.splice(waiting.indexOf(ready[pick(ready.length)]), 1)[0].answer();
        idle = 0;
      } else if (results.size < calls.length) {
        // Only code that is stuck, or that waits on a timer of its own, gets here.
        assert.ok(++idle < 500, 'a call never ends');
        await sleep(2);
      }
    }
    return calls.map((_, index) => results.get(index));
  }

  const world = { data, inventory, run, broken: null, stalled: null };
  return world;
}

const lines = (...pairs) => pairs.map(([sku, quantity]) => ({ sku, quantity }));

const outcome = (results, data) =>
  JSON.stringify({
    results,
    stock: [...data].filter(([key, count]) => key.startsWith('stock:') && count !== 0).sort(),
    orders: [...data.keys()].filter((key) => key.startsWith('order:')).sort(),
  });

/** Every outcome of running the calls one after another. */
function* serialOutcomes(before, calls, results = calls.map(() => null)) {
  if (!results.includes(null)) yield outcome(results, before);
  for (const [index, [name, id, argument]] of calls.entries()) {
    if (results[index] !== null) continue;
    let data = new Map(before);
    let result = 'done';
    const add = (sku, change) => data.set(`stock:${sku}`, (data.get(`stock:${sku}`) ?? 0) + change);
    if (name === 'restock') add(id, argument);
    if (name === 'release') {
      for (const { sku, quantity } of data.get(`order:${id}`) ?? []) add(sku, quantity);
      result = data.delete(`order:${id}`);
    }
    if (name === 'reserve' && !data.has(`order:${id}`)) {
      for (const { sku, quantity } of argument) add(sku, -quantity);
      data.set(`order:${id}`, argument);
      if ([...data.values()].some((count) => count < 0)) [data, result] = [before, 'sold out'];
    }
    yield* serialOutcomes(data, calls, results.with(index, result));
  }
}

async function assertSerial(entries, calls) {
  const allowed = new Set(serialOutcomes(new Map(Object.entries(entries)), calls));
  for (let seed = 0; seed < SEEDS; seed++) {
    const world = createWorld(entries, seed);
    const seen = outcome(await world.run(calls), world.data);
    assert.ok(allowed.has(seen), `no order of the calls gives ${seen}`);
  }
}

test('the last items are sold once', () =>
  assertSerial(
    { 'stock:kettle': 2 },
    ['K1', 'K2', 'K3', 'K4', 'K5'].map((id) => ['reserve', id, lines(['kettle', 1])]),
  ));

test('a double click reserves once, even if the basket changed in between', async () => {
  const entries = { 'stock:jug': 5, 'stock:bowl': 5 };
  const first = ['reserve', 'J1', lines(['jug', 2])];
  await assertSerial(entries, [first, first]);
  await assertSerial(entries, [first, ['reserve', 'J1', lines(['bowl', 1])]]);
});

test('orders that list the same goods in another order, or twice, all end', () =>
  assertSerial({ 'stock:fork': 4, 'stock:knife': 3, 'stock:spoon': 3 }, [
    ['reserve', 'F1', lines(['fork', 1], ['knife', 1])],
    ['reserve', 'F2', lines(['knife', 1], ['fork', 1])],
    ['reserve', 'F3', lines(['spoon', 1], ['fork', 1], ['spoon', 1])],
    ['reserve', 'F4', lines(['knife', 2], ['spoon', 2])],
  ]));

test('no delivery is lost', () =>
  assertSerial({ 'stock:tray': 1 }, [
    ['restock', 'tray', 10],
    ['reserve', 'T1', lines(['tray', 1])],
    ['restock', 'tray', 100],
  ]));

test('an order that is released twice comes back once', () =>
  assertSerial({ 'stock:pan': 1, 'order:P1': lines(['pan', 2]) }, [
    ['release', 'P1'],
    ['release', 'P1'],
  ]));

test('a release that overlaps other orders keeps the count', () =>
  assertSerial({ 'stock:lid': 2, 'stock:pot': 1, 'order:L1': lines(['pot', 2], ['lid', 4]) }, [
    ['release', 'L1'],
    ['reserve', 'L2', lines(['lid', 1], ['pot', 1])],
    ['reserve', 'L1', lines(['lid', 1])],
    ['release', 'L2'],
  ]));

test('an error from the store reaches its caller, and blocks no later call', async () => {
  const world = createWorld({ 'stock:mug': 1 }, 0);
  const calls = ['M1', 'M2'].map((id) => ['reserve', id, lines(['mug', 1])]);
  world.broken = 'stock:mug';
  assert.deepEqual(await world.run(calls), ['store down', 'store down']);
  world.broken = null;
  assert.deepEqual((await world.run(calls)).sort(), ['done', 'sold out']);
});

test('a slow key holds up no unrelated call', async () => {
  const world = createWorld({ 'stock:vase': 1, 'stock:dish': 1, 'order:D0': lines(['dish', 4]) }, 0);
  world.stalled = 'stock:vase';
  void world.inventory.reserve('V1', lines(['vase', 1]));
  const results = await world.run([
    ['reserve', 'D1', lines(['dish', 1])],
    ['restock', 'dish', 2],
    ['release', 'D0'],
  ]);
  assert.deepEqual([results, world.data.get('stock:dish')], [['done', 'done', true], 6]);
});
