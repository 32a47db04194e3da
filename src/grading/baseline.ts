// A task's measured baseline, kept in the cache and corrected by what later trials show.
import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { cachedResult, storeResult } from '../common/cache.js';
import { VERSION } from '../common/package.js';
import type { SandboxSpec } from '../sandbox/sandbox.js';
import { imagesOfServices } from '../sandbox/services/service.js';
import type { Task } from '../task/task.js';
import { type Measured, type SuiteBaseline, measuredSchema } from './baseline-schema.js';
import { plantsAny } from './calibrate.js';
import { type Experience, type Experiences, measure } from './measure.js';
import type { SuiteName } from './suite.js';
import { TaskFault } from './task-fault.js';
import { Verifier } from './verifier.js';

/** Raise it when a cached baseline would no longer be measured or read the same way. */
export const METHOD = 10;
const SECTION = 'baselines';

const factsOf = (task: Task, spec: SandboxSpec): unknown => [
  METHOD,
  VERSION,
  task.digest,
  task.spec,
  spec.engine.name,
  spec.image.id,
  spec.runtime.id,
  spec.limits,
  spec.dependencies?.id,
  spec.dependencies?.warm?.map(({ archive }) => archive),
  ...imagesOfServices(spec),
  ...(spec.verifier ? [spec.verifier.image.id, spec.verifier.dependencies?.id] : []),
];

/** It names every test, so it is packed: a run has hundreds, and needs each only at that task's first trial. */
const storedSchema = z.object({ hasCanaries: z.boolean(), packed: z.string() });
type Stored = z.output<typeof storedSchema>;

const toStored = (measured: Measured): Stored => ({
  hasCanaries: plantsAny(measured.hidden),
  packed: gzipSync(JSON.stringify(measured)).toString('base64'),
});

function measureApart(task: Task, spec: SandboxSpec, signal: AbortSignal, known?: Experiences): Promise<Measured> {
  const verifier = new Verifier(spec, task, task.store, signal);
  return measure(verifier, known).finally(() => verifier.close());
}

const testsIn = ({ expected }: SuiteBaseline): number =>
  expected.reduce((count, { hidden, regression }) => count + hidden + regression, 0);

/** One is shared by all the trials of a task. */
export class Baseline implements Measured {
  /** Why the last patch could not be judged, until the reference fix is seen to work again. */
  fault: TaskFault | null = null;
  /** The public tests that were dropped have been seen to fail with the reference fix in this run too. */
  hasCheckedDropped: boolean = false;
  private unpacked: Measured | undefined;
  private renewal: Promise<void> | null = null;

  constructor(
    private readonly task: Task,
    private readonly spec: SandboxSpec,
    private stored: Stored,
  ) {}

  private get measured(): Measured {
    return (this.unpacked ??= measuredSchema.parse(
      JSON.parse(gunzipSync(Buffer.from(this.stored.packed, 'base64')).toString()),
    ));
  }

  /** Without canaries, code under test that exits early or disables assertions is caught only if the report shows it. */
  get hasCanaries(): boolean {
    return this.stored.hasCanaries;
  }

  get hidden(): SuiteBaseline {
    return this.measured.hidden;
  }

  get public(): SuiteBaseline | null {
    return this.measured.public;
  }

  get lintTimeoutMs(): number | null {
    return this.measured.lintTimeoutMs;
  }

  get unstable(): string[] {
    return [...new Set([...this.hidden.unstable, ...(this.public?.unstable ?? [])])];
  }

  /** Later trials and later runs then know these tests. */
  async rememberUnstable(suite: SuiteName, names: readonly string[]): Promise<void> {
    const known = this.measured[suite];
    if (known === null || names.every((name) => known.unstable.includes(name))) return;
    await this.replace({
      ...this.measured,
      [suite]: { ...known, unstable: [...new Set([...known.unstable, ...names])] },
    });
  }

  /** Measures again, once for all the trials that ask meanwhile. Throws a TaskFault if the task no longer works. */
  renew(suite: SuiteName, results: Experience['results'], signal: AbortSignal): Promise<void> {
    const experienceOf = (name: SuiteName): Experience => ({
      unstable: this.measured[name]?.unstable ?? [],
      results: name === suite ? results : [],
    });
    const known = { hidden: experienceOf('hidden'), public: experienceOf('public') };
    return (this.renewal ??= measureApart(this.task, this.spec, signal, known)
      .then((fresh) => {
        if (testsIn(fresh.hidden) >= testsIn(this.hidden)) return this.replace(fresh);
        const problem = 'fewer of its hidden tests pass with the reference fix than did before';
        throw new TaskFault(this.task, problem, 'Run "trialbox task check" on it.');
      })
      .finally(() => (this.renewal = null)));
  }

  private async replace(measured: Measured): Promise<void> {
    [this.unpacked, this.stored] = [measured, toStored(measured)];
    await storeResult(SECTION, factsOf(this.task, this.spec), this.stored);
  }
}

/** Throws a TaskFault if the task cannot tell a fix from none. */
export async function baselineFor(
  task: Task,
  spec: SandboxSpec,
  signal: AbortSignal,
  onMeasure: () => void,
  known?: Experiences,
): Promise<Baseline> {
  const stored = await cachedResult(SECTION, factsOf(task, spec), storedSchema, () => {
    onMeasure();
    return measureApart(task, spec, signal, known).then(toStored);
  });
  return new Baseline(task, spec, stored);
}
