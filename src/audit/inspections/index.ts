import type { Inspection } from '../inspection.js';
import { b01 } from './b01.js';
import { b02 } from './b02.js';
import { b04 } from './b04.js';
import { b08 } from './b08.js';
import { b16 } from './b16.js';
import { b23 } from './b23.js';
import { b25 } from './b25.js';
import { m06 } from './m06.js';
import { p01 } from './p01.js';

// prettier-ignore
export const INSPECTIONS: readonly Inspection[] = [
  b01, b02, b04, b08, b16, b23, b25, p01, m06,
];
