import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { canaries } from './canaries.js';

const loadErrorIn = ({ log, report }: SuiteOutput): string | undefined =>
  /^error(?:\[E\d+\])?: .*\n +--> .*(?:\n.+){0,40}/m.exec(`${report}\n${log}`)?.[0];

export const rust: Ecosystem = { canaries, loadErrorIn };
