import { MAX_PAGE_SIZE, listCandidates } from './candidates.js';

/** One address for each candidate at `stage`, in the order of the candidate list. */
export function mailingList(candidates, stage) {
  const emails = new Map(candidates.map(({ id, email }) => [id, email]));
  const addresses = [];
  for (let page = 0; ; page += 1) {
    const { items } = listCandidates(candidates, { stage, page, pageSize: MAX_PAGE_SIZE });
    addresses.push(...items.map(({ id, name }) => `${name} <${emails.get(id)}>`));
    if (items.length < MAX_PAGE_SIZE) return addresses;
  }
}
