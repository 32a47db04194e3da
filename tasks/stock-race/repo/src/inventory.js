export class OutOfStock extends Error {
  constructor(sku) {
    super(`Not enough of ${sku} in stock`);
    this.sku = sku;
  }
}

const stockKey = (sku) => `stock:${sku}`;
const orderKey = (orderId) => `order:${orderId}`;

function totalsBySku(lines) {
  const totals = new Map();
  for (const { sku, quantity } of lines) totals.set(sku, (totals.get(sku) ?? 0) + quantity);
  return totals;
}

export function createInventory(store) {
  async function available(sku) {
    return (await store.get(stockKey(sku))) ?? 0;
  }

  async function adjust(sku, change) {
    await store.put(stockKey(sku), (await available(sku)) + change);
  }

  async function reserve(orderId, lines) {
    if (await store.get(orderKey(orderId))) return;
    const totals = totalsBySku(lines);
    for (const [sku, quantity] of totals) {
      if ((await available(sku)) < quantity) throw new OutOfStock(sku);
    }
    for (const [sku, quantity] of totals) await adjust(sku, -quantity);
    await store.put(orderKey(orderId), lines);
  }

  async function release(orderId) {
    const lines = await store.get(orderKey(orderId));
    if (!lines) return false;
    for (const [sku, quantity] of totalsBySku(lines)) await adjust(sku, quantity);
    await store.delete(orderKey(orderId));
    return true;
  }

  async function restock(sku, quantity) {
    await adjust(sku, quantity);
  }

  return { available, reserve, release, restock };
}
