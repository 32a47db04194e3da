const BILLABLE = new Set(['paid', 'shipped']);

export function isBillable(order) {
  return BILLABLE.has(order.status);
}

/** What the customer owes, in cents. */
export function orderTotal({ lines, discountCents = 0 }) {
  const subtotal = lines.reduce((sum, line) => sum + line.quantity * line.unitCents, 0);
  return Math.max(0, subtotal - discountCents);
}
