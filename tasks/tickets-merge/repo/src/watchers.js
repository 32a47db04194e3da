export function watchersOf(desk, ticket) {
  return desk.watchers.filter(({ ticketId }) => ticketId === ticket.id).map(({ address }) => address);
}

export function addWatcher(desk, ticket, typed) {
  const address = typed.toLowerCase();
  if (!watchersOf(desk, ticket).includes(address)) desk.watchers.push({ ticketId: ticket.id, address });
}
