// The library API. What is exported here keeps working in every later release.
export type { RunObserver } from './batch/observer.js';
export { planRun, resumeRun, startRun } from './batch/run.js';
export type { PlanOptions, ResumeOptions, StartOptions } from './batch/run.js';
export type { RunResult } from './batch/session.js';
export type { Outcome } from './bundle/outcome.js';
export { type Bundle, type StoredTrial, findRun, readBundle } from './bundle/reader.js';
export { HostError, InputError } from './common/errors.js';
export { loadConfig } from './config/load.js';
