import type { Ecosystem } from './ecosystem.js';
import { go } from './go/go.js';
import { javascript } from './javascript/javascript.js';
import { jvm } from './jvm/jvm.js';
import { python } from './python/python.js';
import { rust } from './rust/rust.js';

export const ECOSYSTEMS: readonly Ecosystem[] = [javascript, python, go, rust, jvm];
