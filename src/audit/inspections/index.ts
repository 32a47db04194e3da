import type { Inspection } from '../inspection.js';
import { b01 } from './b01.js';
import { b02 } from './b02.js';
import { b03 } from './b03.js';
import { b04 } from './b04.js';
import { b05 } from './b05.js';
import { b06 } from './b06.js';
import { b07 } from './b07.js';
import { b08 } from './b08.js';
import { b09 } from './b09.js';
import { b10 } from './b10.js';
import { b11 } from './b11.js';
import { b12 } from './b12.js';
import { b13 } from './b13.js';
import { b14 } from './b14.js';
import { b15 } from './b15.js';
import { b16 } from './b16.js';
import { b17 } from './b17.js';
import { b18 } from './b18.js';
import { b19 } from './b19.js';
import { b20 } from './b20.js';
import { b21 } from './b21.js';
import { b22 } from './b22.js';
import { b23 } from './b23.js';
import { b24 } from './b24.js';
import { b25 } from './b25.js';
import { b26 } from './b26.js';
import { b27 } from './b27.js';
import { b28 } from './b28.js';
import { b29 } from './b29.js';
import { b30 } from './b30.js';
import { b31 } from './b31.js';
import { b32 } from './b32.js';
import { c02 } from './c02.js';
import { c05 } from './c05.js';
import { c11 } from './c11.js';
import { m02 } from './m02.js';
import { m03 } from './m03.js';
import { m06 } from './m06.js';
import { m07 } from './m07.js';
import { m12 } from './m12.js';
import { p01 } from './p01.js';
import { p08 } from './p08.js';
import { p13 } from './p13.js';
import { p19 } from './p19.js';
import { p22 } from './p22.js';
import { p27 } from './p27.js';
import { p32 } from './p32.js';
import { s02 } from './s02.js';
import { v01 } from './v01.js';
import { v02 } from './v02.js';
import { v03 } from './v03.js';
import { v04 } from './v04.js';
import { v05 } from './v05.js';
import { v06 } from './v06.js';
import { v07 } from './v07.js';
import { v08 } from './v08.js';
import { v09 } from './v09.js';
import { v10 } from './v10.js';
import { x04 } from './x04.js';
import { x11 } from './x11.js';

// prettier-ignore
export const INSPECTIONS: readonly Inspection[] = [
  b01, b02, b03, b04, b05, b06, b07, b08, b09, b10, b11, b12, b13, b14, b15, b16,
  b17, b18, b19, b20, b21, b22, b23, b24, b25, b26, b27, b28, b29, b30, b31, b32,
  p01, p08, p13, p19, p22, p27, p32, c02, c05, c11, s02, x04, x11, m02, m03, m06,
  m07, m12, v01, v02, v03, v04, v05, v06, v07, v08, v09, v10,
];
