import { measure } from '../measure.mjs';

/** @type {import('../main.mjs').Row} */
export async function audit({ sandbox }) {
  // Each has a fresh seed, so no task's baseline is cached.
  const { seconds, peakMB, document } = await measure(['audit', '--mock', '--sandbox', sandbox]);
  const failed = document.inspections.filter(({ status }) => status !== 'pass');
  const trials = new Set(document.inspections.flatMap(({ evidence }) => evidence.flatMap(({ trial }) => trial ?? [])));
  console.error(failed.map(({ id, status }) => `${id} ${status}`).join(', '));
  return [
    {
      trials: trials.size,
      grade: document.grade,
      'not passed': failed.length,
      seconds: Math.round(seconds),
      peakMB: Math.round(peakMB),
    },
  ];
}
