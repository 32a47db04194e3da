import type { Inspection } from '../inspection.js';
import { b01 } from './b01.js';
import { b08 } from './b08.js';
import { b16 } from './b16.js';
import { p01 } from './p01.js';

// prettier-ignore
export const INSPECTIONS: readonly Inspection[] = [
  b01, b08, b16, p01,
];
