import type { Logger } from 'pino';
import type { Agent } from '../agents/agent.js';
import type { Kit } from '../agents/packages.js';
import type { Variant } from '../agents/variant.js';
import type { Outcome } from '../bundle/outcome.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import type { HostError } from '../common/errors.js';
import type { SecretMask } from '../common/secrets.js';
import type { Config } from '../config/schema.js';
import type { Traffic } from '../gateway/traffic.js';
import type { ServerWires } from '../gateway/wires.js';
import type { Baseline } from '../grading/baseline.js';
import type { Yielding } from '../grading/verifier.js';
import type { OpenModel } from '../models/model-server.js';
import type { ModelWatch } from '../models/model-watch.js';
import type { Boundaries } from '../sandbox/boundaries.js';
import type { Sandbox, SandboxSpec } from '../sandbox/sandbox.js';
import type { Task } from '../task/task.js';
import type { GpuMonitor } from '../telemetry/gpu-monitor.js';

export interface ReadyTask {
  task: Task;
  baseline: Baseline;
  /** With no kit and no gateway, as the verifier gets it. */
  spec: SandboxSpec;
  /** As probed before the run. What held then must hold in every trial. */
  boundaries: Boundaries;
}

export interface ReadyAgent {
  agent: Agent;
  kit: Kit | null;
  variant: Variant | null;
}

export interface ReadyModel {
  server: OpenModel;
  wires: ServerWires;
  traffic: Traffic;
  /** Some agent of the run has a list of tools, so the server must take them. */
  needsTools: boolean;
}

export interface TrialProgress {
  phase: 'preparing' | 'waiting' | 'working' | 'verifying';
  turns: number;
  toolCalls: number;
}

/** All that one trial needs. */
export interface TrialContext extends ReadyTask, ReadyAgent {
  planned: PlannedTrial;
  dir: string;
  /** It is removed when the trial ends. */
  tempDir: string;
  model: ReadyModel | null;
  config: Config;
  mask: SecretMask;
  gpu: GpuMonitor;
  log: Logger;
  /** Aborts on Ctrl-C, or when a nightly run's time is up. */
  signal: AbortSignal;
  /** Resolves when it is this trial's turn to use the model, with the function that ends the turn. Null if it never will be. */
  awaitTurn(sandbox: Sandbox): Promise<(() => void) | null>;
  /** Lets no more of this model's trials start, and ends the run with that error. */
  giveUp(error: HostError): void;
  cores: Yielding;
  modelWatch: ModelWatch | null;
  /** Throws if files that the trial depends on have been removed from the host. */
  supplies: { assertWhole(): Promise<void> };
  /** Called before the next agent's turn begins. */
  onCost(cost: number): void;
  onProgress(progress: TrialProgress): void;
}

/** An outcome that does not depend on the tests. */
export interface Ending {
  outcome: Exclude<Outcome, 'accepted' | 'rejected'>;
  reason: string;
}
