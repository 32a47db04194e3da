// Notices when a server runs another model than the one that it was opened with.
import { now, waitUntil } from '../common/clock.js';
import { HostError } from '../common/errors.js';
import { formatDuration } from '../common/units.js';
import type { Endpoint } from './endpoint.js';
import { describeChange, isSameName, modelChange } from './identity.js';
import type { OpenModel } from './model-server.js';
import { curesFor, probeServer } from './servers/index.js';
import { warmUp } from './warm-up.js';

/** A probe that is this recent is not repeated, so that the next agent does not wait for it. */
const FRESH_MS = 1000;

export interface ModelWatchOptions {
  pauseMs: number;
  signal: AbortSignal;
  onWarning(message: string): void;
  /** Wraps the wait for the right model, so that the pause can be shown. */
  whilePaused?: (wait: () => Promise<boolean>) => Promise<boolean>;
}

export class ModelWatch {
  private readonly endpoint: Endpoint;
  /** What was last seen to be wrong. It stands until the right model has answered. */
  private change: string | null = null;
  private probedAt = -Infinity;
  private ensuring: Promise<void> | null = null;

  constructor(
    private readonly server: OpenModel,
    private readonly options: ModelWatchOptions,
  ) {
    const { key, config, apiKey } = server;
    this.endpoint = { key, config, apiKey, signal: options.signal };
  }

  /** Why a trial that has just ended, and whose replies had these names, is no trial of this model. Null if it is one. */
  async afterTrial(replyNames: readonly (string | null)[]): Promise<string | null> {
    const [first, ...later] = [this.server.facts.reportedModel, ...replyNames].filter((name) => Boolean(name));
    const other = later.find((name) => first && name && !isSameName(first, name));
    const seen = await this.probeForChange(null);
    const change = seen ?? (first && other ? describeChange(first, other) : null);
    this.change = change ?? this.change;
    return change && this.describe(change);
  }

  /** Resolves when the server has the right model. Throws a HostError if it has not after the longest pause. */
  ensure(): Promise<void> {
    this.ensuring ??= this.waitForModel().then(() => {
      this.ensuring = null;
    });
    return this.ensuring;
  }

  private describe(change: string): string {
    return `The model "${this.server.key}" changed during the run: it ${change}.`;
  }

  private async probeForChange(reportedModel: string | null): Promise<string | null> {
    const { name, facts } = this.server;
    const latest = await probeServer(this.endpoint, name, { kind: facts.kind, reportedModel, isQuick: true }).catch(
      () => null,
    );
    this.probedAt = now();
    return latest && modelChange(facts, latest.facts);
  }

  /** Sends a request: some servers name their model only in a reply, and Ollama describes only a loaded model. */
  private async isBack(): Promise<boolean> {
    const reply = await warmUp(this.endpoint, this.server.name).catch(() => null);
    if (reply === null || reply.warnings.length > 0) return false;
    const [before, after] = [this.server.facts.reportedModel, reply.reportedModel];
    const renamed = before && after && !isSameName(before, after) ? describeChange(before, after) : null;
    this.change = (await this.probeForChange(after)) ?? renamed;
    return this.change === null;
  }

  private async waitForModel(): Promise<void> {
    const { pauseMs, signal, whilePaused = (wait) => wait() } = this.options;
    if (now() - this.probedAt > FRESH_MS) this.change ??= await this.probeForChange(null);
    if (this.change === null || (await this.isBack())) return;
    const problem = this.describe(this.change);
    this.options.onWarning(`${problem} The run pauses for up to ${formatDuration(pauseMs)}, until it is back.`);
    if (await whilePaused(() => waitUntil(() => this.isBack(), pauseMs, signal))) return;
    throw new HostError(problem, `Load the first one again. ${curesFor(this.server.facts.kind).swap}`);
  }
}
