import { shipped } from '../common/package.js';

/** This very trialbox, by absolute paths: a job cannot count on PATH. */
export const TRIALBOX: readonly string[] = [process.execPath, shipped('dist/cli/main.js')];
