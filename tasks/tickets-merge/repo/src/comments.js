import { indexText } from './search.js';
import { watchersOf } from './watchers.js';

export function addComment(desk, ticket, { author, text }) {
  desk.comments.push({ ticketId: ticket.id, author, text });
  indexText(desk, ticket, text);
  for (const to of watchersOf(desk, ticket)) {
    if (to !== author.toLowerCase()) desk.outbox.push({ to, subject: `[#${ticket.id}] ${ticket.subject}`, text });
  }
}

export function commentsOf(desk, ticket) {
  return desk.comments.filter(({ ticketId }) => ticketId === ticket.id).map(({ author, text }) => ({ author, text }));
}
