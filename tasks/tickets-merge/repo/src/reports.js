/** The number of open tickets for each assignee. */
export function workload(desk) {
  const counts = {};
  for (const { status, assignee } of desk.tickets.values()) {
    const name = assignee ?? 'unassigned';
    if (status !== 'closed') counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

/** What each customer is billed for. */
export function minutesByCustomer(desk) {
  const totals = {};
  for (const { ticketId, minutes } of desk.timeEntries) {
    const { customer } = desk.tickets.get(ticketId);
    totals[customer] = (totals[customer] ?? 0) + minutes;
  }
  return totals;
}
