// What is going on in a run right now, as its claims tell.
import { runningTrials } from '../batch/claims.js';
import { type Wait, waitOf } from '../batch/waits.js';
import { visible } from '../common/visible.js';
import type { ListedRun } from './documents.js';

export interface Activity {
  /** When each running trial was taken up, by id. */
  running: ReadonlyMap<string, string>;
  wait: Wait | null;
}

export const activityOf = (runDir: string): Activity => ({ running: runningTrials(runDir), wait: waitOf(runDir) });

export function stateOf({ running, wait }: Activity, isComplete: boolean): Pick<ListedRun, 'state' | 'wait'> {
  const name = visible(wait?.name ?? '');
  switch (wait?.kind) {
    case 'server_down':
      return { state: 'paused', wait: `The server of the model "${name}" is down` };
    case 'engine_down':
      return { state: 'paused', wait: `The ${name} engine is down` };
    case 'model_changed':
      return { state: 'paused', wait: `The server of "${name}" now has another model` };
  }
  if (running.size > 0) return { state: 'running', wait: null };
  if (wait) return { state: 'preparing', wait: wait.kind === 'loading' ? `Loading ${name}` : 'Getting ready' };
  return { state: isComplete ? 'complete' : 'unfinished', wait: null };
}
