/** The text of the orders file for accounting. */
export function exportOrders(orders) {
  throw new Error(`Cannot export ${orders.length} orders: not implemented`);
}
