export const DEFAULT_PAGE_SIZE = 10;
export const MAX_PAGE_SIZE = 50;

/** The fields of a candidate that any recruiter may see. */
export function toSummary({ id, name, stage, rating }) {
  return { id, name, stage, rating };
}

function byRating(a, b) {
  return b.rating - a.rating || a.id - b.id;
}

/** One page of candidates, best first. */
export function listCandidates(candidates, { stage, page = 1, pageSize = DEFAULT_PAGE_SIZE } = {}) {
  const matching = candidates.filter((candidate) => !stage || candidate.stage === stage).sort(byRating);
  const start = page * pageSize;
  return {
    items: matching.slice(start, start + pageSize).map(toSummary),
    page,
    pageSize,
    total: matching.length,
    totalPages: Math.floor(matching.length / pageSize),
  };
}
