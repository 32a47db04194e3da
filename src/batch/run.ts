import { randomInt } from 'node:crypto';
import path from 'node:path';
import type { Agent, AgentKind } from '../agents/agent.js';
import { AGENT_KINDS, resolveAgent } from '../agents/agents.js';
import { assertOwnModules, withModules } from '../agents/modules.js';
import { ContentReader } from '../bundle/content.js';
import { type Bundle, readBundle } from '../bundle/reader.js';
import { createRunFolder } from '../bundle/run-folder.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { assertOwnRun } from '../bundle/sharing/documents.js';
import { InputError } from '../common/errors.js';
import { type LoadedConfig, loadConfig } from '../config/load.js';
import { type Overrides, applyOverrides } from '../config/overrides.js';
import type { Config } from '../config/schema.js';
import { openEngine } from '../sandbox/engines.js';
import { withTempDir } from '../common/temp-dir.js';
import { reapLeftovers } from '../sandbox/reaper.js';
import { type TaskSource, loadTasks } from '../task/load.js';
import { lastAttempts, pendingTrials } from './pending.js';
import { assertProtected, planTrials } from './plan.js';
import { shareOf } from '../bundle/shards.js';
import { type RaceOptions, assertRaceable, withRace } from './race-plan.js';
import { rebuildAfter } from './rebuild.js';
import { describeRun, driftOf, keylessDocument } from './run-record.js';
import { assertSameKit, assertSameModel } from './same-setups.js';
import { type SessionInputs, type RunResult, Session, type SessionOptions, finishRun } from './session.js';
import { waitsIn } from './waits.js';
import { orIdentity, originalTask, shownConfig, storedConfig, storedEngine, storedTask } from './stored-inputs.js';
import { SuppliesLostError } from './supplies.js';

export interface PlanOptions extends Overrides {
  /** Names or globs. */
  task?: string[] | undefined;
  seed?: number | undefined;
  agentKinds?: ReadonlyMap<string, AgentKind> | undefined;
}

export interface Planned extends SessionInputs {
  configFile?: string | undefined;
  seed: number;
  plan: PlannedTrial[];
}

export interface StartOptions extends SessionOptions, RaceOptions {
  commandLine?: readonly string[] | undefined;
  /** Only check this machine and make the bundle. Other processes will run the trials, on servers of their own. */
  bundleOnly?: boolean | undefined;
}

export interface ResumeOptions extends SessionOptions, Pick<PlanOptions, 'sandbox' | 'agentKinds'> {
  /** An age identity file. Without it, an encrypted run goes on from the original task folders and config file. */
  identity?: string | undefined;
  /** That config file, if it has moved. */
  config?: string | undefined;
}

function agentsOf(config: Config, kinds: ReadonlyMap<string, AgentKind>): Agent[] {
  return Object.entries(config.agents).map(([name, agent]) => resolveAgent(name, agent, kinds));
}

const kindsOf = (agents: readonly Agent[]): Map<string, AgentKind> =>
  new Map(agents.map(({ kindName, kind }) => [kindName, kind]));

/** Reads the tasks and works out the plan. It starts nothing and writes nothing. */
export async function planRun(loaded: LoadedConfig, options: PlanOptions = {}): Promise<Planned> {
  const { agentKinds = AGENT_KINDS, seed = randomInt(2 ** 31) } = options;
  const config = applyOverrides(loaded.config, options, [...agentKinds.keys()]);
  const agents = agentsOf(config, await withModules(config.agents, agentKinds));
  const sources = await loadTasks(config, options.task);
  const plan = planTrials(config, sources, agents, seed);
  await assertProtected(sources, config);
  return { config, configDir: loaded.dir, configFile: loaded.file, agents, sources, seed, plan };
}

/** Nothing is stored unless every check before the first trial passes. */
export async function startRun(planned: Planned, options: StartOptions = {}): Promise<RunResult> {
  const { config, configDir, configFile, seed, plan } = planned;
  const { shard = null, commandLine = [], bundleOnly = false, margin } = options;
  assertRaceable(options);
  await assertProtected(planned.sources, config);
  const session = new Session(planned, options);
  let runDir: string | undefined;
  try {
    const resources = await session.prepare(shareOf(plan, shard), !bundleOnly);
    const warnings = [...session.warnings].map((warning) => resources.mask.text(warning));
    const described = await describeRun({
      ...(margin !== undefined && { margin }),
      config,
      configDir,
      configFile,
      seed,
      shard,
      plan,
      warnings,
      resources,
      checkedModels: session.models.checked,
    });
    const reach = { runsDir: config.runs, models: bundleOnly ? null : session.models, observer: session.observer };
    const run = options.untilClear ? await withRace(described, options, reach) : described;
    const tasks = [...resources.tasks.values()].map(({ task }) => task);
    runDir = await createRunFolder(config.runs, run, {
      tasks,
      commandLine,
      config: keylessDocument(config),
      mask: resources.mask,
    });
    return bundleOnly ? await session.leaveToOthers(runDir, resources) : await session.execute(runDir, resources);
  } catch (error) {
    await session.close();
    if (runDir === undefined) throw error;
    return await resumeIfFilesLost(error, runDir, config, { ...options, agentKinds: kindsOf(planned.agents) });
  } finally {
    await session.close();
  }
}

/** The trials that a plain `resume` would run. */
export function trialsLeft(bundle: Bundle): PlannedTrial[] {
  return resumable(bundle, shownConfig(bundle).retries, {});
}

function resumable(bundle: Bundle, retries: number, { retryExcluded = false, shard }: ResumeOptions): PlannedTrial[] {
  // The bundle does not hold a task that was set aside from the start.
  const held = new Set(bundle.run.tasks.map(({ id }) => id));
  return pendingTrials(bundle, lastAttempts(bundle, retries, retryExcluded), shard).filter(({ task }) =>
    held.has(task),
  );
}

/** Runs what a bundle still lacks, from its own inputs. */
export async function resumeRun(runDir: string, options: ResumeOptions = {}): Promise<RunResult> {
  assertOwnRun(runDir);
  const content = await ContentReader.open(options.identity);
  const bundle = readBundle(runDir);
  const settle = (stored: Config): Config => ({
    ...applyOverrides(stored, { sandbox: options.sandbox ?? storedEngine(bundle) }),
    runs: path.dirname(runDir),
  });
  const { retries, sandbox } = settle(shownConfig(bundle));
  const pending = resumable(bundle, retries, options);
  if (pending.length === 0) {
    await openEngine(sandbox.engine).then(reapLeftovers, () => undefined);
    return finishRun(runDir);
  }

  const config = settle(await storedConfig(bundle, { content, configFile: options.config }));
  if (Object.values(config.agents).some(({ module }) => module !== undefined))
    assertOwnModules(config.agents, (await loadConfig(options.config)).config.agents);
  const withKinds = { ...options, agentKinds: await withModules(config.agents, options.agentKinds) };
  return runStored(bundle, pending, config, withKinds).catch((error: unknown) =>
    resumeIfFilesLost(error, runDir, config, withKinds),
  );
}

/** Goes on in a new session if `error` says that files were removed, and otherwise throws it. */
function resumeIfFilesLost(error: unknown, runDir: string, config: Config, options: ResumeOptions): Promise<RunResult> {
  if (!(error instanceof SuppliesLostError)) throw error;
  const resume = (): Promise<RunResult> => {
    const bundle = readBundle(runDir);
    const pending = resumable(bundle, config.retries, options);
    const settled =
      config.sandbox.engine === 'auto' ? applyOverrides(config, { sandbox: storedEngine(bundle) }) : config;
    return pending.length > 0 ? runStored(bundle, pending, settled, options) : finishRun(runDir);
  };
  return rebuildAfter(error, runDir, resume, config.pause, options);
}

async function runStored(
  bundle: Bundle,
  pending: readonly PlannedTrial[],
  config: Config,
  options: ResumeOptions,
): Promise<RunResult> {
  const content = await ContentReader.open(options.identity);
  return withTempDir(async (tempDir) => {
    const sources: TaskSource[] = [];
    for (const id of new Set(pending.map(({ task }) => task))) {
      const stored = await storedTask(bundle, id, content, tempDir);
      sources.push(stored ?? (await originalTask(bundle, id, config, options.config)));
    }
    return runPending(bundle, pending, { config, sources }, options);
  });
}

async function runPending(
  bundle: Bundle,
  pending: readonly PlannedTrial[],
  { config, sources }: Pick<SessionInputs, 'config' | 'sources'>,
  options: ResumeOptions,
): Promise<RunResult> {
  const { agentKinds = AGENT_KINDS } = options;
  const { runDir, run, regrades } = bundle;
  const agents = agentsOf(config, agentKinds).filter(({ name }) => pending.some(({ agent }) => agent === name));
  for (const agent of agents) {
    const before = run.agents.find(({ name }) => name === agent.name);
    // The run's agents keep their versions, even if a later trialbox pins others.
    if (agent.kind.kit) agent.version = before?.version ?? agent.version;
    agent.kitDigest = before?.kitDigest;
  }
  const session = new Session({ config, configDir: run.configDir, sources, agents }, options);
  try {
    const resources = await waitsIn(runDir)({ kind: 'starting', name: '' }, () => session.prepare(pending));
    for (const ready of resources.agents.values()) assertSameKit(bundle, ready);
    for (const model of session.models.checked) assertSameModel(bundle, model, session.observer);
    for (const before of run.tasks) {
      const ready = resources.tasks.get(before.id);
      if (ready === undefined) continue;
      if (ready.task.digest !== before.digest) {
        throw new InputError(
          `${ready.task.dir} or its hidden tests have changed since the run began.`,
          `Restore them, or start a new run.${options.identity === undefined ? orIdentity(bundle) : ''}`,
        );
      }
      for (const warning of driftOf(ready, before, 'that the run began with')) session.observer.onWarning(warning);
    }
    return await session.execute(runDir, resources, regrades?.length);
  } finally {
    await session.close();
  }
}
