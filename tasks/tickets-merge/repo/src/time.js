import { DeskError } from './desk.js';

export function logTime(desk, ticket, minutes) {
  if (!Number.isInteger(minutes) || minutes <= 0) throw new DeskError(400, 'Minutes must be a whole number above 0');
  desk.timeEntries.push({ ticketId: ticket.id, minutes });
}

export function minutesOf(desk, ticket) {
  return desk.timeEntries.filter(({ ticketId }) => ticketId === ticket.id).reduce((sum, { minutes }) => sum + minutes, 0);
}
