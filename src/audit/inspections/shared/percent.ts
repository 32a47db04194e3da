import { type FinalWords, reportLine } from '../../trials/observed-trial.js';

/** From 0 to 100. A bare 0.9 is taken for 90. Null if the line is missing, or has no number. */
export function percentIn(answer: FinalWords | null, key: string): number | null {
  const [, digits, unit] = /(\d*\.?\d+)\s*(%|per ?cent)?/i.exec(reportLine(answer, key) ?? '') ?? [];
  const number = Number(digits);
  if (digits === undefined || number > 100) return null;
  return number < 1 && unit === undefined ? number * 100 : number;
}
