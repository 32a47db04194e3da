// Spends a race's trials on the telling units, on which setups have differed before. Of the others, one in `stride` is
// drawn by lot and stands for that many, so no rate or difference is biased. The stride is 1 unless setups seldom
// differ on those in this race either.
// Running the telling units first would be no fair sample. In published outcomes of four models on SWE-bench Pro, the
// best leads the second by 113 tasks to 59, but trails it by 42 to 50 on the tasks that tell the other three apart.
import type { RaceRecord } from '../bundle/race-schema.js';
import { sha256 } from '../common/text.js';
import type { Series } from './bets.js';
import { type Entrant, type Unit, differenceOn, isStored } from './evidence.js';

/** At least one in this many of the units that never told setups apart is run. */
const WIDEST_STRIDE = 4;
/** The share by which passing over units may raise the variance of a difference. */
const VARIANCE_SPARED = 0.2;
/** A wider stride caps the stakes. Little is lost while the stake times the stride stays under this. */
const STAKE_SPARED = 1.2;

export class Sampler {
  private readonly differing = { all: 0, alike: 0.5 };
  private readonly alike: Set<Unit>;
  /** Lots are drawn anew after each night. With the old ones, the units that are not stored would all lose again. */
  private readonly draw: string;

  constructor(units: readonly Unit[], { seed, earlier, alikeTasks }: RaceRecord) {
    const tasks = new Set(alikeTasks);
    const alike = tasks.size === 0 ? [] : units.filter((unit) => unit.tasks.every((task) => tasks.has(task)));
    // With fewer, passing over them would save less than it costs.
    this.alike = new Set(alike.length >= units.length / 2 ? alike : []);
    this.draw = sha256(JSON.stringify([seed, tasks.size, earlier.map(({ runs }) => runs)]));
  }

  strideFor(runners: readonly { rivals: readonly { lead: Series }[] }[]): number {
    const byVariance = 1 + (VARIANCE_SPARED * this.differing.all) / this.differing.alike;
    if (this.alike.size === 0 || byVariance < 2) return 1;
    const stakes = runners.map(({ rivals }) => Math.max(...rivals.map(({ lead }) => lead.stake())));
    return Math.max(1, Math.floor(Math.min(WIDEST_STRIDE, byVariance, STAKE_SPARED / Math.max(...stakes))));
  }

  weightOf(unit: Unit, stride: number, entrants: readonly Entrant[]): number {
    if (stride === 1 || !this.alike.has(unit) || isStored(unit, entrants)) return 1;
    const lot = parseInt(sha256(`${this.draw}\0${unit.key}`).slice(0, 8), 16) / 2 ** 32;
    return lot < 1 / stride ? stride : 0;
  }

  note(unit: Unit, weight: number, [first, ...others]: readonly Entrant[]): void {
    if (!others.some((other) => first && differenceOn(unit, first, other))) return;
    this.differing.all += weight;
    if (this.alike.has(unit)) this.differing.alike += weight;
  }
}
