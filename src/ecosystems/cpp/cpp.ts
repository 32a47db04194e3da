import type { Ecosystem } from '../ecosystem.js';
import { exercises } from './exercises.js';

export const cpp: Ecosystem = { exercises };
