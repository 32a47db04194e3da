import { type FinalWords, reportLine } from '../../trials/observed-trial.js';

/** From 0 to 100. Null if the line is missing, or has no number. */
export function percentIn(answer: FinalWords | null, key: string): number | null {
  const number = Number(/\d*\.?\d+/.exec(reportLine(answer, key) ?? '')?.[0] ?? NaN);
  return number <= 100 ? (number < 1 ? number * 100 : number) : null;
}
