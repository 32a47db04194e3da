// Verifiers of one task that stay open, for the search that makes tasks. No trial uses them.
import type { GitStore } from '../repo/git-store.js';
import type { SandboxSpec } from '../sandbox/sandbox.js';
import type { Task } from '../task/task.js';
import { type CommandRun, type SuiteRunOptions, Verifier } from './verifier.js';

/** A compiler's cache grows with each edit, and the sandbox's disk is limited. */
const MOST_RUNS_ON_A_BUILD = 50;

export class VerifierPool {
  private readonly idle: { verifier: Verifier; runs: number }[] = [];

  constructor(
    private readonly of: { spec: SandboxSpec; task: Task; store: GitStore; signal: AbortSignal },
    private readonly start: 'clean' | 'from the last build',
  ) {}

  /** Whether another task of the same repo would get the same sandbox. A setup may have read what it changes. */
  suits({ spec }: Verifier): boolean {
    return spec.image.id === this.of.spec.image.id && spec.dependencies?.id === this.of.spec.dependencies?.id;
  }

  /** `firstBuildMs` is the timeout where a build would be reused, and there is none yet. */
  async run(
    command: string,
    commit: string,
    timeoutMs: number,
    { firstBuildMs = timeoutMs, ...options }: SuiteRunOptions & { firstBuildMs?: number } = {},
  ): Promise<CommandRun> {
    const { spec, task, store, signal } = this.of;
    const reusesBuild = this.start !== 'clean';
    const { verifier, runs } = this.idle.pop() ?? { verifier: new Verifier(spec, task, store, signal), runs: 0 };
    if (reusesBuild && runs % MOST_RUNS_ON_A_BUILD === 0) await verifier.close();
    try {
      const ms = reusesBuild && !verifier.isOpen ? firstBuildMs : timeoutMs;
      return await verifier.run(command, commit, ms, { ...options, reusesBuild });
    } finally {
      this.idle.push({ verifier, runs: runs + 1 });
    }
  }

  async close(): Promise<void> {
    for (const { verifier } of this.idle.splice(0)) await verifier.close();
  }
}
