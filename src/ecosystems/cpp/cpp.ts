import type { Ecosystem } from '../ecosystem.js';
import { exercises } from './exercises.js';

export const cpp: Ecosystem = { extensions: ['c', 'cc', 'cpp'], exercises };
