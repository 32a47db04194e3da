import path from 'node:path';
import { damagedDecisionLines } from '../../bundle/decisions.js';
import { RUN_FILES } from '../../bundle/layout.js';
import type { Bundle } from '../../bundle/reader.js';
import { tell } from './output.js';

/** Says what a view of the run has to leave out. */
export function warnOfDamage({ runDir, damaged }: Bundle): void {
  for (const problem of damaged.values()) tell(`warning: ${problem}`);
  for (const line of damagedDecisionLines(runDir))
    tell(`warning: ${path.join(runDir, RUN_FILES.decisions)}, line ${line}, is damaged, and does not count.`);
}
