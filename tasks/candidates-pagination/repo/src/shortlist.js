import { listCandidates } from './candidates.js';

/** The best `count` candidates who are being interviewed. */
export function topCandidates(candidates, count = 3) {
  return listCandidates(candidates, { stage: 'interview', page: 0, pageSize: count }).items;
}
