import { DeskError } from './desk.js';
import { blockedBy } from './links.js';
import { indexText } from './search.js';
import { addWatcher } from './watchers.js';

export const PRIORITIES = ['low', 'normal', 'high', 'urgent'];

export function openTicket(desk, { subject, customer, priority = 'normal', assignee = null }) {
  if (!subject || !customer) throw new DeskError(400, 'A ticket needs a subject and a customer');
  if (!PRIORITIES.includes(priority)) throw new DeskError(400, `There is no priority "${priority}"`);
  const ticket = { id: desk.tickets.size + 1, subject, customer, priority, assignee, status: 'open' };
  desk.tickets.set(ticket.id, ticket);
  addWatcher(desk, ticket, customer);
  indexText(desk, ticket, subject);
  return ticket;
}

export function getTicket(desk, id) {
  const ticket = desk.tickets.get(Number(id));
  if (!ticket) throw new DeskError(404, `There is no ticket ${id}`);
  return ticket;
}

export function closeTicket(desk, ticket) {
  const blocker = blockedBy(desk, ticket).find((id) => getTicket(desk, id).status === 'open');
  if (blocker) throw new DeskError(409, `Ticket ${blocker} blocks this one`);
  ticket.status = 'closed';
}
