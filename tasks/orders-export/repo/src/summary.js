import { formatAmount } from './format.js';
import { isBillable, orderTotal } from './orders.js';

/** The line at the top of the shop's dashboard. */
export function salesSummary(orders) {
  const billable = orders.filter(isBillable);
  const cents = billable.reduce((sum, order) => sum + orderTotal(order), 0);
  return `${billable.length} billable ${billable.length === 1 ? 'order' : 'orders'} worth ${formatAmount(cents)}`;
}
