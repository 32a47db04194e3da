import { addComment, commentsOf } from './comments.js';
import { DeskError } from './desk.js';
import { addLink, blockedBy, blocks } from './links.js';
import { searchTickets } from './search.js';
import { closeTicket, getTicket, openTicket } from './tickets.js';
import { logTime, minutesOf } from './time.js';
import { addWatcher, watchersOf } from './watchers.js';

const present = (desk, ticket) => ({
  ...ticket,
  comments: commentsOf(desk, ticket),
  watchers: watchersOf(desk, ticket),
  blocks: blocks(desk, ticket),
  blockedBy: blockedBy(desk, ticket),
  minutes: minutesOf(desk, ticket),
});

const ACTIONS = new Map([
  ['comments', [201, (desk, ticket, body) => addComment(desk, ticket, body)]],
  ['watchers', [201, (desk, ticket, body) => addWatcher(desk, ticket, body.address)]],
  ['blocks', [201, (desk, ticket, body) => addLink(desk, ticket, getTicket(desk, body.ticket))]],
  ['time', [201, (desk, ticket, body) => logTime(desk, ticket, body.minutes)]],
  ['close', [200, (desk, ticket) => closeTicket(desk, ticket)]],
]);

function route(desk, { method, path, query = {}, body = {} }) {
  if (method === 'GET' && path === '/search') return { status: 200, body: searchTickets(desk, query.q ?? '') };
  if (method === 'POST' && path === '/tickets') return { status: 201, body: present(desk, openTicket(desk, body)) };

  const [, id, action] = /^\/tickets\/(\d+)(?:\/(\w+))?$/.exec(path) ?? [];
  if (method === 'GET' && id && !action) return { status: 200, body: present(desk, getTicket(desk, id)) };
  if (method !== 'POST' || !ACTIONS.has(action)) throw new DeskError(404, 'There is no such route');
  const [status, act] = ACTIONS.get(action);
  act(desk, getTicket(desk, id), body);
  return { status, body: present(desk, getTicket(desk, id)) };
}

export function handleRequest(desk, request) {
  try {
    return route(desk, request);
  } catch (error) {
    if (error instanceof DeskError) return { status: error.status, body: { error: error.message } };
    throw error;
  }
}
