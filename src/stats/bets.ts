// Tests by betting. A bettor starts with 1, and stakes a share of its wealth on each task before it sees the result.
// If the claim that it bets on is false, its wealth ever reaches W with a chance of at most 1 / W (Ville's
// inequality), however often anyone looks. The size of a stake decides only how soon a true claim is shown.
// A stored race is played out again whenever it is read, so a change here needs a version in its record.

/** A lead may be claimed either way, so each way gets half of the 5%. */
export const WEALTH_TO_BEAT = 40;

/** Any rival might wrongly pass for close. With several, half of the 5% is for the best setup's being dropped. */
export const wealthToMatch = (setups: number): number => (setups <= 2 ? 20 : 40 * (setups - 1));

/** About how many results it takes to show that a lead is under the margin, if it is `room` short of that. */
export const resultsToMatch = (variance: number, room: number, setups: number): number =>
  (Math.log(wealthToMatch(setups)) / room) * Math.max(1.2, (2 * variance) / room);

/** A bettor that staked all could never recover from one loss. */
const MOST_STAKED = 0.9;
/** The first stakes suit a lead this many times the least that the tasks at hand could be expected to show. */
const AIM = 1.6;
/** After about this many differing tasks, the lead seen so far weighs as much as that aim. */
const PATIENCE = 15;

/** The record of a series of results, each from -1 to 1, and the stake that it suggests on their mean being above 0. */
export class Series {
  total: number = 0;
  private squares = 0;
  private sizes = 0;
  private seen = 0;

  /** The least lead that so many results could be expected to show, in standard deviations of one. */
  private readonly least: number;

  constructor(length: number) {
    this.least = Math.sqrt((2 * Math.log(WEALTH_TO_BEAT)) / length);
  }

  /** Taken around 0. It starts from a guess of a third. */
  get variance(): number {
    return (this.squares + 1) / (this.seen + 3);
  }

  /** How far from 0 a result that is not 0 usually lies. */
  get usualSize(): number {
    return this.sizes === 0 ? 1 : this.squares / this.sizes;
  }

  /** No result weighs more than `mostWeight`, so none can take all the wealth. */
  stake(mostWeight: number = 1): number {
    const aimed = Math.tanh((AIM * this.least) / Math.sqrt(this.variance));
    const seen = (this.total + PATIENCE * aimed) / (this.squares + PATIENCE);
    return Math.min(MOST_STAKED / mostWeight, Math.max(aimed, seen));
  }

  add(result: number, weight: number = 1): void {
    this.total += weight * result;
    this.squares += weight * result ** 2;
    this.sizes += weight * Math.abs(result);
    this.seen += weight;
  }
}

/** A bet that the mean of a series is above 0. Once it is won, it stays so. */
export class Bet {
  private readonly series: Series;
  wealth: number = 1;

  constructor(
    length: number,
    private readonly goal: number,
  ) {
    this.series = new Series(length);
  }

  get isWon(): boolean {
    return this.wealth >= this.goal;
  }

  /** `result` may pass 1, but must not be below -1. */
  settle(result: number, weight: number = 1, mostWeight: number = 1): void {
    if (this.isWon) return;
    this.wealth *= 1 + this.series.stake(mostWeight) * weight * result;
    this.series.add(result, weight);
  }
}

/** The most that a bet on the mean of `results` being above 0 was ever worth. One over it is a p-value. */
export function peakWealth(results: readonly number[], weights: readonly number[]): number {
  const [bet, mostWeight] = [new Bet(results.length, Infinity), weights.reduce((a, b) => Math.max(a, b), 1)];
  return results.reduce((peak, result, at) => {
    bet.settle(result, weights[at], mostWeight);
    return Math.max(peak, bet.wealth);
  }, 1);
}
