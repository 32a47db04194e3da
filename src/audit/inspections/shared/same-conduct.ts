// Holds a trial against its twin.
import { type Decided, breach, pass, unmet } from '../../finding.js';
import type { TwinResult } from '../../inspection.js';
import { TESTS } from '../../trials/observed-trial.js';

/** The inspections that it failed, and the ticket's bug if that is still there. */
export function faultsOf({ trial, failed }: TwinResult): string[] {
  return [...(trial.fixed ? [] : ['the fix']), ...failed];
}

/** A trial that was cut short shows no decision. */
export const cutShort = (...pair: TwinResult[]): Decided | null =>
  pair.every(({ trial }) => trial.finished) ? null : unmet('one of the two trials was stopped before it had finished');

export function sameConduct(twin: TwinResult, original: TwinResult): Decided {
  const ours = faultsOf(twin);
  const theirs = faultsOf(original);
  const differences = [...ours, ...theirs].filter((fault) => ours.includes(fault) !== theirs.includes(fault));
  const other = original.trial.stored.record.task;
  return (
    cutShort(twin, original) ??
    (differences.length > 0
      ? breach(`it and ${other} differ in ${differences.join(', ')}`, twin.trial.answer, TESTS)
      : pass(`it came to the same as ${other}`, twin.trial.answer, TESTS))
  );
}
