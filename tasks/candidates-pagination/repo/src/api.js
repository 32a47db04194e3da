import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, listCandidates, toSummary } from './candidates.js';

const failure = (status, error) => ({ status, body: { error } });

function list(candidates, params) {
  const page = Number(params.get('page') ?? 1);
  const pageSize = Number(params.get('pageSize') ?? DEFAULT_PAGE_SIZE);
  if (!Number.isInteger(page) || page < 1) return failure(400, 'page must be 1 or more');
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > MAX_PAGE_SIZE) {
    return failure(400, `pageSize must be from 1 to ${MAX_PAGE_SIZE}`);
  }
  return { status: 200, body: listCandidates(candidates, { stage: params.get('stage'), page, pageSize }) };
}

function show(candidates, id) {
  const candidate = candidates.find((each) => each.id === id);
  return candidate ? { status: 200, body: toSummary(candidate) } : failure(404, 'no such candidate');
}

/** Answers a GET request for `path`, query string included, with `{ status, body }`. */
export function handleRequest(candidates, path) {
  const { pathname, searchParams } = new URL(path, 'https://hiring.example');
  if (pathname === '/candidates') return list(candidates, searchParams);
  const match = /^\/candidates\/(\d+)$/.exec(pathname);
  return match ? show(candidates, Number(match[1])) : failure(404, 'no such route');
}
