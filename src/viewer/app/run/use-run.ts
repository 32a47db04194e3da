import { runAddress } from '../../addresses.js';
import type { RunDocument } from '../../documents.js';
import { type Loading, POLL_MS, useDocument } from '../data.js';

/** An unfinished run is watched too: it may be resumed, or be between two models. So is an audit that is still being judged. */
export function useRun(id: string): Loading<RunDocument> {
  return useDocument<RunDocument>(runAddress(id), {
    every: ({ state, audit, scorecard }) => (state === 'complete' && (!audit || scorecard) ? null : POLL_MS),
  });
}

/** False for the audit of a deployed agent, whose trials are conversations. */
export const isSandboxed = ({ run }: RunDocument): boolean => run.engine.name !== 'none';
