export function formatAmount(cents) {
  return (cents / 100).toFixed(2);
}

export function formatDate(time) {
  return new Date(time).toISOString().slice(0, 10);
}
