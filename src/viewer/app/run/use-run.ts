import { runAddress } from '../../addresses.js';
import type { RunDocument } from '../../documents.js';
import { type Loading, useDocument } from '../data.js';

/** The next view of this run is drawn from it at once, at its full height, so that Back can scroll to its place. */
let latest: RunDocument | undefined;

/** Even a complete run is followed: it may be resumed, regraded or decided on. */
export function useRun(id: string): Loading<RunDocument> {
  const { value = latest?.id === id ? latest : undefined, error } = useDocument<RunDocument>(runAddress(id), {
    isFollowed: true,
  });
  latest = value ?? latest;
  return { value, error };
}

/** False for the audit of a deployed agent, whose trials are conversations. */
export const isSandboxed = ({ run }: RunDocument): boolean => run.engine.name !== 'none';
