// A gate that was missed stays red, against the same baseline, until the fall is mended or a reviewer accepts it.
import path from 'node:path';
import { readDecisions, standingDecisions } from '../bundle/decisions.js';
import { type Fall, readGate } from '../bundle/gate-record.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { isImported } from '../bundle/sharing/documents.js';
import { chooseBaseline, earlierIds, earlierNights, readNights } from './latest-baseline.js';
import { setupName } from './setup-name.js';
import { type Night, type Side, narrow, setupsOf } from './side.js';

export interface GateHistory {
  /** By setup, the falls that are neither mended nor accepted. */
  falls: Map<string, Fall>;
  /** Whether a run may be this setup's baseline: it was not red, and is no older than the last fall that was accepted. */
  mayServe: (runId: string, setup: string) => boolean;
}

export function gateHistory(runsDir: string, beforeId: string | null): GateHistory {
  const [falls, accepted, red] = [new Map<string, Fall>(), new Map<string, string>(), new Set<string>()];
  for (const id of earlierIds(runsDir, beforeId).reverse()) {
    const dir = path.join(runsDir, id);
    for (const { setup, fall } of isImported(dir) ? [] : readGate(dir)) {
      if (fall === null) falls.delete(setup);
      else if (standingDecisions(readDecisions(dir)).get(null)?.decision === 'accept') {
        falls.delete(setup);
        accepted.set(setup, id);
      } else {
        red.add(`${id} ${setup}`);
        // A later night may have carried a fall on before a reviewer accepted it.
        if (fall.since > (accepted.get(setup) ?? '')) falls.set(setup, fall);
      }
    }
  }
  return { falls, mayServe: (id, setup) => !red.has(`${id} ${setup}`) && id >= (accepted.get(setup) ?? '') };
}

/** What `--baseline latest[:SETUP]` means. Before the run, `tonight` is null. Null if no run will do. */
export function latestBaseline(
  runsDir: string,
  { falls, mayServe }: GateHistory,
  { plan, id, setup }: { plan: readonly PlannedTrial[]; id: string | null; setup: string | undefined },
  tonight: Night | null,
): Side | null {
  const names = [...new Set(plan.map(setupName))];
  const held = names.flatMap((name) => {
    const nights = [...readNights(runsDir, falls.get(name)?.baseline ?? [], setup)];
    const isRenamed = names.length === 1 && setupsOf(nights).length === 1;
    return narrow(nights, (trial) => isRenamed || setupName(trial) === name).map((night) => ({ name, night }));
  });
  const isFree = (trial: PlannedTrial): boolean => !held.some(({ name }) => name === setupName(trial));
  function* candidates(): Generator<Night> {
    for (const night of earlierNights(runsDir, id, setup))
      yield* narrow([night], (trial) => isFree(trial) && mayServe(night.run.id, setupName(trial)));
  }
  const rest = plan.filter(isFree);
  const chosen = rest.length > 0 ? chooseBaseline(candidates(), rest, tonight) : null;
  const side = [...held.map(({ night }) => night), ...(chosen ? [chosen] : [])];
  return side.length > 0 ? side : null;
}
