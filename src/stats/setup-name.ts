import type { PlannedTrial } from '../bundle/run-schema.js';

export type Setup = Pick<PlannedTrial, 'agent' | 'model'>;

export const setupName = ({ agent, model }: Setup): string => (model === null ? agent : `${agent}/${model}`);

/** Copies only the agent and the model, as from a trial. */
export const setupOf = ({ agent, model }: Setup): Setup => ({ agent, model });
