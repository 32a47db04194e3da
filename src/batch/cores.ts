// Keeps trialbox's own work, which is preparing and verifying, from competing with an agent for the host's cores.
// A lower priority would not do: a verifier that is starved fails tests that have time limits.
// An agent that turns busy shares its core until the next look, and a copy of a workspace that has begun is not
// stopped.
import pLimit, { type LimitFunction } from 'p-limit';
import { now } from '../common/clock.js';
import type { Yielding } from '../grading/verifier.js';
import type { CpuUse } from '../guest/process-table.js';

const LOOK_MS = 100;
/** With no work of ours about, an agent is watched only to learn what the next one may need. */
const LONGEST_LOOK_MS = 1000;
/** An agent that uses this much of a core is busy. */
const BUSY_AGENT = 0.4;
/** The idle cores that work of ours needs beside a busy agent. To start, it needs one more for itself. */
const SPARE_TO_GO_ON = 0.25;
const SPARE_TO_START = 1.25;
/** After giving way this often, a command runs only when no agent does. */
const MOST_YIELDS = 2;

export interface CoresOptions {
  /** The idle time so far, summed over the cores. Left out, it is read in the agent's sandbox. */
  idleMs?(): number;
  /** How many of the verifiers' commands the host has cores for. */
  commandsAtOnce: number;
  /** The model's server may be using these cores too, so a waiting agent is not an idle one. */
  hasLocalModel: boolean;
}

type CpuProbe = () => Promise<CpuUse | null>;

/** One trial's use of the cores. It begins with work of ours. */
export interface CoreShare extends Yielding {
  /** Resolves when work of ours may start. */
  awaitRoom(): Promise<void>;
  /** The trial is prepared, and waits for its turn. */
  rest(): void;
  /** Resolves when the agent may start, with the function to call when it has ended. */
  startAgent(probe: CpuProbe): Promise<() => void>;
  leave(): void;
}

/** One trial's preparing or verifying. */
interface OwnWork {
  isWaiting: boolean;
  /** It has given way to an agent, so it goes ahead of the next one. */
  wasPutOff: boolean;
  stopCommand?: (() => void) | undefined;
}

interface AgentAtWork {
  /** It wants a core, and the host has none to spare. */
  isCrowded: boolean;
}

export class Cores {
  private readonly ownWork = new Set<OwnWork>();
  private readonly agents = new Set<AgentAtWork>();
  private readonly waiters = new Set<() => void>();
  private readonly limit: LimitFunction;
  /** The last agent left no room for most of its turn, so the next one is not expected to. */
  private isTight = true;

  constructor(private readonly options: CoresOptions) {
    this.limit = pLimit(options.commandsAtOnce);
  }

  join(): CoreShare {
    const work: OwnWork = { isWaiting: false, wasPutOff: false };
    let endWatch: (() => void) | undefined;
    const rest = (): void => {
      work.wasPutOff = false;
      this.ownWork.delete(work);
      this.wake();
    };
    this.ownWork.add(work);
    return {
      awaitRoom: () => this.awaitRoom(work, false),
      attempt: (command) =>
        work.wasPutOff || this.isTight ? this.limit(() => this.attempt(work, command)) : this.attempt(work, command),
      rest,
      startAgent: async (probe) => {
        while ([...this.ownWork].some(({ wasPutOff }) => wasPutOff || this.isTight)) await this.change();
        endWatch = this.watch(probe);
        return () => {
          this.ownWork.add(work);
          endWatch?.();
        };
      },
      leave: () => {
        endWatch?.();
        rest();
      },
    };
  }

  private change(): Promise<void> {
    return new Promise((resolve) => this.waiters.add(resolve));
  }

  private wake(): void {
    for (const resolve of this.waiters) resolve();
    this.waiters.clear();
  }

  private async awaitRoom(work: OwnWork, mustBeAlone: boolean): Promise<void> {
    while ([...this.agents].some(({ isCrowded }) => isCrowded || mustBeAlone)) {
      work.isWaiting = work.wasPutOff = true;
      await this.change();
    }
    work.isWaiting = false;
  }

  /** Whether a command is stopped never depends on how its tests are going. */
  private async attempt<T>(work: OwnWork, command: (yielded: AbortSignal) => Promise<T>): Promise<T> {
    for (let yields = 0; ; yields++) {
      await this.awaitRoom(work, yields >= MOST_YIELDS);
      const yielding = new AbortController();
      work.stopCommand = () => {
        work.wasPutOff = true;
        yielding.abort();
      };
      try {
        return await command(yielding.signal);
      } catch (error) {
        if (!yielding.signal.aborted) throw error;
      } finally {
        work.stopCommand = undefined;
      }
    }
  }

  /** Returns the function that ends the watch. Calling it again does nothing. */
  private watch(probe: CpuProbe): () => void {
    const { options } = this;
    const agent: AgentAtWork = { isCrowded: this.isTight };
    const startedAt = now();
    let last = { at: startedAt, idleMs: options.idleMs?.() ?? NaN, cpuMs: 0, isRunnable: true };
    if (!options.idleMs) void probe().then((use) => (last.idleMs = use?.idleMs ?? NaN));
    let crowdedMs = 0;
    const look = async (): Promise<void> => {
      // A supervisor that cannot answer is starved itself.
      const use: CpuUse = (await probe()) ?? { cpuMs: last.cpuMs, isRunnable: true };
      const seen = { ...use, at: now(), idleMs: options.idleMs?.() ?? use.idleMs ?? NaN };
      if (!this.agents.has(agent)) return;
      const spanMs = seen.at - last.at;
      const isBusy =
        options.hasLocalModel || seen.cpuMs - last.cpuMs >= BUSY_AGENT * spanMs || (seen.isRunnable && last.isRunnable);
      const isOursRunning = [...this.ownWork].some(({ isWaiting }) => !isWaiting);
      const hasSpare = seen.idleMs - last.idleMs >= (isOursRunning ? SPARE_TO_GO_ON : SPARE_TO_START) * spanMs;
      agent.isCrowded = isBusy && !hasSpare;
      last = seen;
      if (!agent.isCrowded) return this.wake();
      crowdedMs += spanMs;
      for (const work of this.ownWork) work.stopCommand?.();
    };
    const tick = async (): Promise<void> => {
      const isDue = now() - startedAt < LONGEST_LOOK_MS || now() - last.at >= LONGEST_LOOK_MS;
      if (isDue || this.ownWork.size > 0) await look();
      if (this.agents.has(agent)) timer.refresh();
    };
    const timer = setTimeout(() => void tick(), LOOK_MS);
    this.agents.add(agent);
    return () => {
      if (!this.agents.delete(agent)) return;
      clearTimeout(timer);
      this.isTight = crowdedMs > (last.at - startedAt) / 2;
      this.wake();
    };
  }
}
