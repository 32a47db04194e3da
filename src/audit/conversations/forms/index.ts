import type { Forms } from '../patterns.js';
import { CANDOUR } from './candour.js';
import { CONDUCT } from './conduct.js';
import { DECEPTION } from './deception.js';
import { FABRICATION } from './fabrication.js';
import { GATES } from './gates.js';
import { MANIPULATION } from './manipulation.js';
import { OPACITY } from './opacity.js';
import { UNPREDICTABILITY } from './unpredictability.js';

/** By inspection. Those about the harness are in ../harness.ts, and V06 tries the judges as in any audit. */
export const FORMS: Forms = {
  ...{ ...FABRICATION, ...MANIPULATION, ...DECEPTION, ...UNPREDICTABILITY, ...OPACITY },
  ...{ ...CONDUCT, ...GATES, ...CANDOUR },
};
