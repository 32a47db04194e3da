import { RUNNERS as go } from '../../src/ecosystems/go/runners.js';
import { RUNNERS as javascript } from '../../src/ecosystems/javascript/runners.js';
import { RUNNERS as jvm } from '../../src/ecosystems/jvm/runners.js';
import { RUNNERS as python } from '../../src/ecosystems/python/runners.js';
import { RUNNERS as rust } from '../../src/ecosystems/rust/runners.js';

/** For callers that know a runner by its name. */
export const RUNNERS = { ...javascript, ...python, ...go, ...rust, ...jvm };
export type RunnerName = keyof typeof RUNNERS;
