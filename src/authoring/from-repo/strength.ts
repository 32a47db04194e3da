// Whether a task's tests reject wrong variants of its fix, and which of them a prompt must show to be fair.
import { evenSample } from '../even-sample.js';
import type { TestCode } from '../syntax/outline.js';
import { type Span, type Splice, overlaps } from '../syntax/splices.js';
import { Dropped } from './dropped.js';
import type { Survey } from './survey.js';

/** A part of the fixed code that the fix writes. */
export interface Region extends Span {
  file: string;
}

export interface WrongVariant {
  file: string;
  fault: Splice;
}

/** The tests that ask for one behaviour. A fair prompt shows at least one of them. */
export type Demand = ReadonlySet<TestCode | null>;

export interface Strength {
  variants: number;
  rejected: number;
  demands: Demand[];
}

export const variantsIn = (survey: Survey, regions: readonly Region[]): WrongVariant[] =>
  regions
    .flatMap(({ file, ...span }) =>
      survey.lab.outline(file).faults.flatMap((fault) => (overlaps(fault, span) ? { file, fault } : [])),
    )
    .filter(({ fault }, at, all) => all.findIndex((other) => other.fault === fault) === at)
    .sort((a, b) => a.file.localeCompare(b.file) || a.fault.start - b.fault.start);

/** Each branch that the fix writes is a behaviour that the tests which reach it may ask for. */
export const branchDemands = ({ lab, coverage }: Survey, regions: readonly Region[]): Demand[] =>
  regions.flatMap(({ file, ...span }) =>
    lab.outline(file).blocks.flatMap((block) => (overlaps(block, span) && coverage.get(block)) || []),
  );

/**
 * Tries up to `most` of the variants, where `own` are the task's hidden tests. A variant that does not build tells nothing.
 * Throws if less than the share `least` is rejected.
 */
export async function measureStrength(
  survey: Survey,
  all: readonly WrongVariant[],
  own: readonly TestCode[],
  most: number,
  least: number = 1 / 2,
): Promise<Strength> {
  const strength: Strength = { variants: 0, rejected: 0, demands: [] };
  for (const { file, fault } of evenSample(all, most)) {
    const { isRejected, isStray, revealing } = await survey.runs.tryVariant(file, fault, own);
    if (isRejected || !isStray) strength.variants++;
    if (!isRejected) continue;
    strength.rejected++;
    strength.demands.push(new Set(revealing.keys()));
  }
  if (strength.rejected < least * strength.variants) throw new Dropped('its tests pass most wrong variants of the fix');
  return strength;
}
