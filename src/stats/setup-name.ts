import type { PlannedTrial } from '../bundle/run-schema.js';

export type Setup = Pick<PlannedTrial, 'agent' | 'model'>;

export const setupName = ({ agent, model }: Setup): string => (model === null ? agent : `${agent}/${model}`);

/** Without the other fields of whatever names it. */
export const setupOf = ({ agent, model }: Setup): Setup => ({ agent, model });
