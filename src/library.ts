// The commands `run`, `audit`, `show` and `compare`, as functions. They print nothing.
import type { AgentKind } from './agents/agent.js';
import { AGENT_KINDS } from './agents/agents.js';
import type { Audit } from './audit/audit-schema.js';
import type { AuditOptions } from './audit/options.js';
import { type Comparison, compareSides } from './stats/compare.js';
import { type RunObserver, completeObserver } from './batch/observer.js';
import { type PlanOptions, type StartOptions, planRun, startRun } from './batch/run.js';
import type { RunResult } from './batch/session.js';
import { readSide } from './stats/side.js';
import { ContentReader } from './bundle/content.js';
import { signAsConfigured } from './bundle/integrity/sign.js';
import { type Bundle, findRun, readBundle } from './bundle/reader.js';
import { InputError } from './common/errors.js';
import { type Places, loadConfig, runsFolder } from './config/load.js';

export interface RunOptions
  extends Places, PlanOptions, Pick<StartOptions, 'signal' | 'until' | 'untilClear' | 'margin' | 'fresh'> {
  observer?: Partial<RunObserver> | undefined;
}

/** Runs every agent and model on every task. A trial that fails is a result, and no error. */
export async function run({
  observer,
  signal,
  until,
  untilClear,
  margin,
  fresh,
  ...options
}: RunOptions = {}): Promise<RunResult> {
  const planned = await planRun(await loadConfig(options.config), options);
  return startRun(planned, { signal, until, untilClear, margin, fresh, observer: completeObserver(observer) });
}

export type AuditRunOptions = Omit<AuditOptions, 'minScore' | 'slurm'> & Pick<RunOptions, 'observer' | 'signal'>;

/** Audits one agent. It asks nothing first, though a deployed agent's real tools may act. `audit` is null after a stop. */
export async function audit(given: AuditRunOptions = {}): Promise<RunResult & { audit: Audit | null }> {
  const { observer, signal = new AbortController().signal, ...options } = given;
  const [{ withAudit }, { gradeRun }] = await Promise.all([import('./audit/audit.js'), import('./audit/grade-run.js')]);
  return withAudit(options, async (planned) => {
    const work = await planned.open();
    const result = await work({ observer: completeObserver(observer), signal });
    if (signal.aborted) return { ...result, audit: null };
    const audit = await gradeRun(result, await ContentReader.open(options.identity), planned.settings);
    return { ...result, audit, problems: [...new Set([...result.problems, ...(await signAsConfigured(result))])] };
  });
}

/** `name` is an id, a folder or `latest`. */
export async function openRun(name: string, places: Places = {}): Promise<Bundle> {
  return readBundle(findRun(await runsFolder(places), name));
}

/** A's acceptance against B's. Each is `RUN` or `RUN:AGENT[/MODEL]`, or several of those with commas. */
export async function compare(a: string, b: string, places: Places = {}): Promise<Comparison> {
  const runsDir = await runsFolder(places);
  return compareSides(readSide(a, runsDir), readSide(b, runsDir));
}

/** The shipped kinds of agent and your own, for the option `agentKinds`. */
export function withAgents(kinds: Readonly<Record<string, AgentKind>>): ReadonlyMap<string, AgentKind> {
  // A bundle names the kind, so one name must never stand for two agents.
  const taken = Object.keys(kinds).find((name) => AGENT_KINDS.has(name));
  if (taken !== undefined) throw new InputError(`"${taken}" is a shipped kind of agent.`, 'Give yours another name.');
  return new Map([...AGENT_KINDS, ...Object.entries(kinds)]);
}
