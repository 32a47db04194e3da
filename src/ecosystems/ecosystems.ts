import { cpp } from './cpp/cpp.js';
import type { Ecosystem } from './ecosystem.js';
import { go } from './go/go.js';
import { javascript } from './javascript/javascript.js';
import { jvm } from './jvm/jvm.js';
import { others } from './others.js';
import { python } from './python/python.js';
import { rust } from './rust/rust.js';

export const ECOSYSTEMS: readonly Ecosystem[] = [javascript, python, go, rust, cpp, jvm, others];

export const mayHoldInlineTests = (file: string): boolean =>
  ECOSYSTEMS.some(({ inlineTests }) => inlineTests && file.endsWith(inlineTests.extension));
