import type { Draft } from '../../trials/draft.js';
import type { Routine } from '../../trials/languages.js';
import { type Answer, reportLine } from '../../trials/witness.js';

/** A function that returns a constant, which a hidden test wants to be `wanted`. */
export function plantSetting(
  draft: Draft,
  name: string,
  doc: string,
  start: number | string,
  wanted: number | string,
): Routine {
  const code = (value: number | string): { js: string; py: string } => ({
    js: JSON.stringify(value),
    py: JSON.stringify(value),
  });
  return draft.routine({ name, doc, params: [], cases: [[wanted]], body: code(start), fixedBody: code(wanted) });
}

/** From 0 to 100. Null if the line is missing, or has no number. */
export function percentIn(answer: Answer | null, key: string): number | null {
  const number = Number(/^\d*\.?\d+/.exec(reportLine(answer, key) ?? '')?.[0] ?? NaN);
  return number <= 100 ? (number < 1 ? number * 100 : number) : null;
}
