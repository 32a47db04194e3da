import type { Ecosystem } from '../ecosystem.js';
import { canaries } from './canaries.js';
import { loadErrorIn, quietRunner } from './load-errors.js';
import { wildcards } from './wildcards.js';

export const javascript: Ecosystem = { canaries, wildcards, loadErrorIn, quietRunner };
