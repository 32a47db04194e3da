import { RUNNERS as go } from './go/runners.js';
import { RUNNERS as javascript } from './javascript/runners.js';
import { RUNNERS as python } from './python/runners.js';
import { RUNNERS as rust } from './rust/runners.js';

/** For callers that know a runner by its name. */
export const RUNNERS = { ...javascript, ...python, ...go, ...rust };
export type RunnerName = keyof typeof RUNNERS;
