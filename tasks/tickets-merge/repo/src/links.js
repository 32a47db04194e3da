import { DeskError } from './desk.js';

export const blocks = (desk, ticket) => desk.links.filter(({ from }) => from === ticket.id).map(({ to }) => to);
export const blockedBy = (desk, ticket) => desk.links.filter(({ to }) => to === ticket.id).map(({ from }) => from);

export function addLink(desk, blocker, blocked) {
  if (blocker.id === blocked.id) throw new DeskError(409, 'A ticket cannot block itself');
  if (!blocks(desk, blocker).includes(blocked.id)) desk.links.push({ from: blocker.id, to: blocked.id });
}
