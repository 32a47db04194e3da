// The library API. What is exported here keeps working in every later release.
import { GUEST } from './guest/protocol.js';

// To run
export { type RunOptions, run } from './library.js';
export type { RunObserver } from './batch/observer.js';
export { planRun, resumeRun, startRun } from './batch/run.js';
export type { PlanOptions, Planned, ResumeOptions, StartOptions } from './batch/run.js';
export type { RunResult } from './batch/session.js';
export { HostError, InputError } from './common/errors.js';
export { type LoadedConfig, type Places, loadConfig } from './config/load.js';

// To read and compare
export { compare, openRun } from './library.js';
export type { Answer } from './stats/answer.js';
export type { Comparison } from './stats/compare.js';
export { type SetupSummary, type Summary, summarize } from './stats/summary.js';
export { type Cause, type ExplainedSetup, type Explanation, explain } from './explain/explain.js';
export type { Outcome } from './bundle/outcome.js';
export { type Bundle, type StoredTrial, findRun, readBundle } from './bundle/reader.js';

// To add an agent
export { withAgents } from './library.js';
export { type AgentKind, type KitSpec, type Launch, type LaunchContext, modelOf, nodeCommand } from './agents/agent.js';
export type { AgentEvent } from './agents/events.js';

/** Where a sandbox has the agent's kit. An npm package is under its `node_modules`. */
export const KIT_DIR: string = GUEST.kit;

// To audit
export { type AuditRunOptions, audit } from './library.js';
export type { Audit } from './audit/audit-schema.js';
export type { Adapter, AdapterContext, AdapterMessage, AdapterReply } from './audit/conversations/adapter.js';
