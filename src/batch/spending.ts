// What a run will cost, and what it has cost against --max-cost.
import { trialDir } from '../bundle/layout.js';
import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { earlierAttempts } from '../bundle/trial-folder.js';
import { HostError, InputError } from '../common/errors.js';
import { mean, sum } from '../common/numbers.js';
import { formatCost } from '../common/units.js';
import type { Price } from '../config/price-schema.js';
import type { Config } from '../config/schema.js';
import { setupName } from '../stats/setup-name.js';
import { groupBy } from '../stats/statistics.js';
import { costOf } from '../trial/cost.js';
import { readHistory } from './estimate.js';

export interface CostEstimate {
  total: number;
  /** The setups with a price and no precedent, which the total leaves out. */
  unknownSetups: string[];
}

const priceOf = ({ models }: Config, { model }: PlannedTrial): Price | undefined => models[model ?? '']?.price;

/** Earlier trials at today's prices. A hosted model that has never run is taken to need as many tokens as others did. */
export function estimateCost(plan: readonly PlannedTrial[], config: Config): CostEstimate | null {
  const setups = [...groupBy(plan, setupName)].flatMap(([name, [first, ...rest]]) => {
    const price = first && priceOf(config, first);
    return first && price ? [{ name, agent: first.agent, price, trials: rest.length + 1 }] : [];
  });
  if (setups.length === 0) return null;
  const history = readHistory(config.runs, plan, [({ agent }) => agent]).filter(({ model }) => model !== null);
  const estimates = setups.map(({ name, agent, price, trials }) => {
    const own = history.filter((trial) => setupName(trial) === name);
    const guides = own.length > 0 || 'kWh' in price ? own : history.filter((trial) => trial.agent === agent);
    const costs = guides.flatMap((trial) => costOf(price, trial) ?? []);
    return { name, cost: costs.length > 0 ? trials * mean(costs) : null };
  });
  return {
    total: sum(estimates.map(({ cost }) => cost ?? 0)),
    unknownSetups: estimates.flatMap(({ name, cost }) => (cost === null ? name : [])),
  };
}

export function assertPriced({ models }: Config, maxCost: number | undefined): void {
  if (maxCost === undefined || Object.values(models).some(({ price }) => price)) return;
  throw new InputError('--max-cost would limit nothing, since no model has a price.', 'Add "price" to the model.');
}

export class Spending {
  private spent: number;

  constructor(
    private readonly config: Config,
    private readonly limit: number | undefined,
    { runDir, run, trials }: Bundle,
  ) {
    // An attempt that was tried again has been paid for too.
    const replaced = run.plan.flatMap(({ id }) => earlierAttempts(trialDir(runDir, id)));
    this.spent = sum([...trials, ...replaced].map(({ cost }) => cost ?? 0));
  }

  add(cost: number): void {
    this.spent += cost;
  }

  /** Throws if this trial would cost something, and the limit is reached. */
  assertAllows(trial: PlannedTrial): void {
    if (this.limit === undefined || this.spent < this.limit || priceOf(this.config, trial) === undefined) return;
    throw new HostError(`The run has cost ${formatCost(this.spent)}, and --max-cost is ${formatCost(this.limit)}.`);
  }
}
