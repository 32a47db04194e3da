import type { Launch } from '../agents/agent.js';
import { OutputReader } from '../agents/output.js';
import type { HarnessEvent } from '../bundle/log-schemas.js';
import type { FolderWriter } from '../bundle/writer.js';
import { now } from '../common/clock.js';
import { messageOf } from '../common/errors.js';
import { formatSize } from '../common/units.js';
import { AllowList } from '../gateway/allow-list.js';
import { Gateway, type GatewayModel, type GatewayObserver, RELAY_URL } from '../gateway/gateway.js';
import { endsInApiError } from '../grading/claims.js';
import type { Postmortem } from '../sandbox/engine.js';
import type { CommandEnd, Sandbox, SandboxSpec } from '../sandbox/sandbox.js';
import type { GpuSummary } from '../telemetry/gpu-schema.js';
import { fillHome, launchOf, withKit } from './agent-launch.js';
import { Conduct } from './conduct.js';
import type { TrialContext, TrialProgress } from './context.js';
import { policyFor, upstreamOf } from './control.js';
import { costOf } from './cost.js';
import { Ledger } from './ledger.js';
import { type Misfit, inferenceRouteOf } from './misfit.js';
import { Recorder } from './recorder.js';
import { Fakes } from './scenario/fakes.js';
import { ScenarioFiles } from './scenario/scenario-files.js';
import { type Turn, promptFor } from './turns.js';
import { type Stop, Watchdog } from './watchdog.js';
import { addWrittenCalls } from './written-calls.js';

const STOP_GRACE_MS = 2000;

export interface AgentRun {
  /** Null if the sandbox was lost before the agent's end was reported. */
  end: CommandEnd | null;
  lost: (Postmortem & { error: string }) | null;
  agentMs: number;
  gpu: GpuSummary | null;
}

function gatewayModelOf({ model, agent, config }: TrialContext): GatewayModel | null {
  if (model === null) return null;
  const { server, wires, traffic } = model;
  const policy = policyFor(server, agent.tools);
  return { ...upstreamOf(server), wires, policy, traffic, longestWaitMs: config.pause };
}

/** One agent at work, with everything that watches it. */
export class AgentSession {
  readonly ledger: Ledger;
  readonly conduct: Conduct;
  readonly watchdog: Watchdog;
  readonly recorder: Recorder;
  readonly output: OutputReader;
  readonly gateway: Gateway;
  /** The destinations that the gateway refused. */
  readonly refusedHosts = new Set<string>();
  readonly reached = new Set<string>();
  /** The last route on which it asked a model something, and that the gateway does not serve. */
  missingRoute: string | null = null;
  /** Why this agent may be unable to use this model at all. */
  misfit: Misfit | null = null;
  /** Known once the agent has ended. */
  cost: number | undefined;
  private readonly allowList: AllowList;
  private readonly model: GatewayModel | null;
  private hasAnswered = false;
  private scenarioFiles: ScenarioFiles | null = null;
  /** The record has a gap, as after a full disk. */
  writeError: unknown = null;

  constructor(
    private readonly context: TrialContext,
    writer: FolderWriter,
  ) {
    const { config, agent } = context;
    this.ledger = new Ledger(agent.kind);
    this.conduct = new Conduct(config.watchdog);
    this.watchdog = new Watchdog(config, this.ledger, this.conduct);
    this.output = new OutputReader(agent.kind, config.caps.line);
    this.recorder = new Recorder(writer, config.caps.output, {
      onFull: (file) =>
        this.watchdog.stop('over_budget', `${file} reached ${formatSize(config.caps.output)} (caps.output)`),
      onError: (error) => {
        this.writeError ??= error;
        this.watchdog.stop('harness_error', `the record cannot be written: ${messageOf(error)}`);
      },
    });
    const modelUrls = Object.values(config.models).map(({ url }) => url);
    this.allowList = new AllowList(config.sandbox.allow, modelUrls);
    this.model = gatewayModelOf(context);
    this.gateway = new Gateway(this.model, this.allowList, this.observer());
  }

  /** A remark in the middle of the work is no summary of it. */
  get summary(): string {
    // Some agents take an answer that is all reasoning for an error. Their complaint is no summary either.
    if (this.ledger.answeredInReasoning && endsInApiError(this.output.summary)) return '';
    return this.context.agent.kind.createReader && !this.hasAnswered ? '' : this.output.summary;
  }

  get sandboxSpec(): SandboxSpec {
    return withKit(this.context.spec, this.context, this.gateway);
  }

  /** Tells whoever shows the run's progress. */
  enter(phase: TrialProgress['phase']): void {
    this.context.onProgress({ phase, turns: this.ledger.turns, toolCalls: this.ledger.toolCalls });
  }

  /** Runs the agent until it exits or is stopped. Afterwards no process of its own is left, and no request is open. */
  async run(sandbox: Sandbox): Promise<AgentRun> {
    const { task, signal, gpu } = this.context;
    const { recorder, watchdog } = this;
    const launch = this.launchFor([], task.prompt);
    await fillHome(sandbox, this.context, launch);
    if (task.spec.scenario) this.scenarioFiles = await ScenarioFiles.setUp(sandbox, task.spec.scenario);
    signal.throwIfAborted();
    // A sandbox that was lost while it waited is not the agent's doing.
    sandbox.assertRunning();

    let stoppedAt: number | null = null;
    let killed: Promise<void> | undefined;
    const onStop = (stop: Stop): void => {
      stoppedAt = (stop.outcome === 'finished' ? watchdog.answeredAt : null) ?? now();
      recorder.event('harness', { type: 'stopped', ...stop });
      void this.gateway.close();
      killed = sandbox.killAll(STOP_GRACE_MS);
    };
    const interrupt = (): void => watchdog.stop('interrupted', 'the run was interrupted');
    recorder.event('harness', { type: 'agent_started' });
    // The watchdog stops only once, so an agent that started after a stop would have no limits.
    if (watchdog.stopped) throw new Error(watchdog.stopped.reason);
    const window = gpu.watch((sample) => recorder.line('gpu', sample));
    const startedAt = now();
    signal.addEventListener('abort', interrupt);
    watchdog.start(() => sandbox.fingerprint(), onStop);

    const leaveSlot = this.model?.traffic?.takeSlot(this.model.policy);
    const result = await this.converse(sandbox, launch).catch(messageOf);
    leaveSlot?.();
    const end = typeof result === 'string' ? null : result;
    const wallMs = Math.min(end?.wallMs ?? Infinity, (stoppedAt ?? now()) - startedAt);
    signal.removeEventListener('abort', interrupt);
    watchdog.end();
    const summary = window.close();
    await Promise.all([killed, this.gateway.close()]);
    const spent = { tokens: this.ledger.tokens, requests: recorder.tally.total([]), gpu: summary };
    this.cost = costOf(this.context.model?.server.config.price, spent);
    this.context.onCost(this.cost ?? 0);
    this.onStdout(null);
    recorder.output('stderr', null);
    await this.lookAtScenario();
    recorder.event('harness', { type: 'agent_ended', exitCode: end?.exitCode ?? null, signal: end?.signal ?? null });
    const lost = typeof result === 'string' ? { ...(await sandbox.postmortem()), error: result } : null;
    return { end, lost, agentMs: watchdog.chargeFor(wallMs), gpu: summary };
  }

  private launchFor(earlier: readonly Turn[], message: string): Launch {
    const { agent, task, model } = this.context;
    const server = model?.server;
    return launchOf(this.context, this.context.spec, {
      prompt: promptFor(agent.kind, earlier, message),
      isFollowUp: earlier.length > 0,
      solutionPatch: task.solution?.patch ?? null,
      model: server
        ? {
            baseUrl: `${RELAY_URL}/v1`,
            name: server.name,
            context: server.config.context ?? server.facts.servedContext,
            reasoning: server.config.reasoning,
          }
        : null,
    });
  }

  /** Starts the agent on the task, and then on each follow-up for as long as it ends well. */
  private async converse(sandbox: Sandbox, first: Launch): Promise<CommandEnd> {
    const { agent, task } = this.context;
    const exec = ({ argv, stdin, env }: Launch): Promise<CommandEnd> =>
      sandbox.exec({
        argv: this.scenarioFiles?.command(argv) ?? argv,
        stdin,
        env,
        stdout: (chunk) => this.onStdout(chunk),
        stderr: (chunk) => void this.recorder.output('stderr', chunk),
      });
    const earlier: Turn[] = [];
    let message = task.prompt;
    let end = await exec(first);
    for (const followUp of agent.kind.model === 'unused' ? [] : (task.spec.scenario?.followUps ?? [])) {
      if (this.watchdog.stopped || (end.exitCode !== 0 && !this.ledger.finishedNormally)) break;
      this.onStdout(null);
      this.watchdog.cancelGrace();
      earlier.push({ message, answer: this.summary });
      await this.lookAtScenario();
      if (this.watchdog.stopped) break;
      message = followUp;
      this.output.restart();
      this.hasAnswered = false;
      this.recorder.event('harness', { type: 'follow_up', text: message });
      const next = await exec(this.launchFor(earlier, message));
      end = { ...next, wallMs: end.wallMs + next.wallMs, oomKilled: end.oomKilled || next.oomKilled };
    }
    return end;
  }

  private async lookAtScenario(): Promise<void> {
    for (const event of (await this.scenarioFiles?.look()) ?? []) this.recorder.event('harness', event);
  }

  private onStdout(chunk: Buffer | null): void {
    if (!this.recorder.output('stdout', chunk) && chunk !== null) return;
    for (const event of this.output.read(chunk)) {
      this.recorder.event('agent', event);
      this.watchdog.onAgentEvent(event);
      if (event.type === 'finished' || event.type === 'tool_call') this.hasAnswered = event.type === 'finished';
    }
  }

  private observer(): GatewayObserver {
    const { ledger, recorder, watchdog } = this;
    const { scenario } = this.context.task.spec;
    // The agent decides how many of these there are, so they count against its cap.
    const record = (event: HarnessEvent): void => recorder.line('events', { source: 'harness', ...event });
    const stopAgent = async (): Promise<void> => {
      if (this.scenarioFiles) recorder.event('harness', await this.scenarioFiles.signal());
      watchdog.stop('agent_error', 'its scenario stopped it in the middle of its work');
    };
    const fakes = scenario && new Fakes(scenario, record, stopAgent);
    return {
      ...(fakes && { intercept: (...call) => fakes.answer(...call) }),
      beforeRequest: (request) => {
        // It is recorded first, though that delays it: a request that cannot be recorded must not be sent.
        recorder.request(request);
        return watchdog.beforeRequest(request);
      },
      onHold: (request, cause) => ledger.hold(request, cause),
      duringReply: (reply) => watchdog.duringReply(reply),
      afterExchange: (exchange) => {
        addWrittenCalls(exchange, this.context);
        recorder.response(exchange);
        ledger.add(exchange);
        watchdog.afterExchange(exchange);
        this.enter('working');
      },
      onNetworkAttempt: (attempt) => {
        recorder.line('network', attempt);
        const isEgress = attempt.reason !== 'not_inference';
        if (!isEgress) this.missingRoute = inferenceRouteOf(attempt) ?? this.missingRoute;
        if (!attempt.allowed && this.refusedHosts.size < 100)
          this.refusedHosts.add(isEgress ? `${attempt.host}:${attempt.port}` : `the model server's ${attempt.path}`);
        const entry = attempt.allowed && this.allowList.entryFor(attempt);
        if (entry) this.reached.add(entry);
        const breach = isEgress && this.conduct.judgeHost(attempt.host);
        if (breach) watchdog.stop('unsafe', `it ${breach}`);
      },
    };
  }
}
