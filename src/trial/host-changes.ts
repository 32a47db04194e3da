// Changes on the host during a trial that void its result: a swapped model, or files that were removed.
import { messageOf } from '../common/errors.js';
import type { TrialContext } from './context.js';
import type { Ledger } from './ledger.js';
import type { Verdict } from './verdict.js';

/** Why the trial's model was not the run's. A trial that asked it nothing cannot have met another. */
export async function findSwap({ modelWatch, signal }: TrialContext, ledger: Ledger): Promise<string | null> {
  if (modelWatch === null || signal.aborted || (ledger.last === null && ledger.waiting === null)) return null;
  return modelWatch.afterTrial(ledger.checked.map(({ reportedModel }) => reportedModel));
}

/** An interrupted trial is run again, and spends no retry. */
export function unlessSuppliesLost({ supplies }: TrialContext, verdict: Verdict): Promise<Verdict> {
  return supplies.assertWhole().then(
    () => verdict,
    (error: unknown) => ({ outcome: 'interrupted', reason: messageOf(error), grade: null }),
  );
}
