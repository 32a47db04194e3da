// A race of each setup against its own baseline, which ends as soon as a fall is found or ruled out.
import type { GateEntry } from '../bundle/gate-record.js';
import type { StoredSetup } from '../bundle/race-schema.js';
import { Bet, WEALTH_TO_BEAT, wealthToMatch } from './bets.js';
import {
  type RaceEvidence,
  type Results,
  differenceOn,
  marginOf,
  openOn,
  resultsOf,
  storedResults,
} from './evidence.js';
import { setupName } from './setup-name.js';
import { mean } from '../common/numbers.js';
import { rateOf } from './statistics.js';

export interface GateRace {
  name: string;
  /** Null until a task has been judged on both sides. */
  change: GateEntry['change'];
  /** `ruled-out`: any fall is less than the margin. */
  fall: 'found' | 'ruled-out' | 'unknown';
}

export function playGate(
  bundle: Results,
  { units, entrants }: RaceEvidence,
  baseline: readonly StoredSetup[],
): GateRace[] {
  const margin = marginOf(bundle.run) / 100;
  return entrants.map((entrant) => {
    const stored = baseline.find((one) => setupName(one) === entrant.name);
    const before = { results: resultsOf([], storedResults(bundle, stored)) };
    const shared = units.filter(({ tasks }) => tasks.some((task) => before.results.has(task)));
    const [hasFallen, isClose] = [new Bet(shared.length, WEALTH_TO_BEAT), new Bet(shared.length, wealthToMatch(2))];
    const [rates, falls]: [number[], number[]] = [[], []];
    for (const unit of shared) {
      if (hasFallen.isWon || isClose.isWon || openOn(unit, [entrant]).length > 0) break;
      const fall = differenceOn(unit, before, entrant);
      if (fall === null) continue;
      hasFallen.settle(fall);
      isClose.settle(margin - fall);
      falls.push(fall);
      const judged = unit.tasks.filter((task) => entrant.results.has(task));
      rates.push(mean(judged.flatMap((task) => before.results.get(task) ?? []).map(rateOf)));
    }
    const change =
      falls.length === 0 ? null : { before: mean(rates), now: mean(rates) - mean(falls), tasks: falls.length };
    return { name: entrant.name, change, fall: hasFallen.isWon ? 'found' : isClose.isWon ? 'ruled-out' : 'unknown' };
  });
}
