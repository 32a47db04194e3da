// What the rules of blame work with.
import { type Exchange, isBadOutput } from '../gateway/exchange.js';
import { lengthOf } from '../gateway/wire.js';
import type { Ending, ReadyModel, TrialContext } from './context.js';
import type { Ledger } from './ledger.js';
import type { Misfit } from './misfit.js';

export interface Inquiry extends Pick<TrialContext, 'agent' | 'config' | 'signal'> {
  model: ReadyModel;
  ledger: Ledger;
}

export interface InquiryResult {
  /** Null leaves the outcome to the budget and the tests. */
  ending: Ending | null;
  /** Why the record cannot tell whose fault it is. */
  doubt?: string;
  misfit?: Misfit;
}

export const providerAtFault = (reason: string): InquiryResult => ({ ending: { outcome: 'provider_error', reason } });

export const agentAtFault = (reason: string, doubt?: string): InquiryResult => ({
  ending: { outcome: 'agent_error', reason },
  ...(doubt !== undefined && { doubt }),
});

/** Runs `work` while no other trial has a request open, if that can be had. */
export async function whileAlone<T>({ model, signal }: Inquiry, work: (isAlone: boolean) => Promise<T>): Promise<T> {
  const passage = await model.traffic.enterAlone(signal);
  try {
    return await work(passage.isAlone);
  } finally {
    passage.leave();
  }
}

/** The server did its part for a replay, whatever the model wrote. One that is still coming must be past the original. */
export function wasServed(replay: Exchange, original: Exchange): boolean {
  if (replay.cancelled) return lengthOf(replay.reply) > lengthOf(original.reply);
  return replay.fault === null || replay.fault.kind === 'empty' || isBadOutput(replay.fault);
}
