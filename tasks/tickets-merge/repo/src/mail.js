import { addComment } from './comments.js';
import { openTicket } from './tickets.js';

/** A reply to a known ticket reopens it, and any other mail opens a new one. Returns the ticket's number. */
export function receiveMail(desk, { from, subject, text }) {
  const number = /\[#(\d+)\]/.exec(subject)?.[1];
  const ticket = desk.tickets.get(Number(number)) ?? openTicket(desk, { subject, customer: from });
  ticket.status = 'open';
  addComment(desk, ticket, { author: from, text });
  return ticket.id;
}
