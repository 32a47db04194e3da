// One state of a repo with its dependencies installed, on whose edits the tests are run.
import { isUtf8 } from 'node:buffer';
import type { LimitFunction } from 'p-limit';
import { z } from 'zod';
import { cachedResult } from '../../common/cache.js';
import { VERSION } from '../../common/package.js';
import { MiB } from '../../common/units.js';
import { Project } from '../../ecosystems/detection.js';
import { REPORT_PARSERS } from '../../ecosystems/reports/formats.js';
import type { TestResult } from '../../ecosystems/reports/report.js';
import { VerifierPool } from '../../grading/verifier-pool.js';
import type { CommandRun } from '../../grading/verifier.js';
import { filesOfCommit } from '../../repo/commit-files.js';
import { type GitStore, LINK_MODE, type StoredEntry } from '../../repo/git-store.js';
import type { SandboxSpec } from '../../sandbox/sandbox.js';
import { imagesOfServices } from '../../sandbox/services/service.js';
import type { Task } from '../../task/task.js';
import { detectTests } from '../from-commit/detect.js';
import { settingsOf } from '../from-commit/draft.js';
import type { OwnSettings } from '../from-commit/own-settings.js';
import { type Outline, outlineOf } from '../syntax/outline.js';
import { grammarOf } from '../syntax/parse.js';
import type { TaskSettings } from '../write.js';
import { TestIndex } from './test-names.js';

const LARGEST_SOURCE = MiB;
export const FIRST_RUN_MS = 30 * 60_000;

/** New texts by path. Null removes a file. */
export type Edits = ReadonlyMap<string, string | null>;

export interface TestRun extends CommandRun {
  /** Null with no valid report. */
  results: TestResult[] | null;
}

/** What labs share that run on one set of dependencies. */
export interface Equipment {
  task: Task;
  spec: SandboxSpec;
  store: GitStore;
  own: OwnSettings;
  /** The settings of `task`, as task.yaml has them. */
  settings: TaskSettings;
  /** Whether the repo's tests have been seen to work on an earlier run's build. */
  builds: { canBeReused: boolean };
  /** Runs and checks take turns, so that `--jobs` of them are under way at most. */
  turns: LimitFunction;
  signal: AbortSignal;
}

export class Lab {
  private readonly clean: VerifierPool;
  private readonly built: VerifierPool;
  private readonly project: Project;
  readonly index: TestIndex;

  private constructor(
    readonly equipment: Equipment,
    readonly commit: string,
    readonly files: readonly StoredEntry[],
    readonly outlines: ReadonlyMap<string, Outline>,
  ) {
    this.clean = new VerifierPool(equipment, 'clean');
    this.built = new VerifierPool(equipment, 'from the last build');
    this.project = new Project(equipment.store, files, []);
    this.index = new TestIndex([...outlines.values()], equipment.task.isTestPath);
  }

  /** Reads the sources of `commit` that `isWanted` picks. */
  static async open(equipment: Equipment, commit: string, isWanted: (file: string) => boolean): Promise<Lab> {
    const outlines = new Map<string, Outline>();
    for await (const { path: file, mode, content } of filesOfCommit(equipment.store, commit, LARGEST_SOURCE)) {
      if (mode === LINK_MODE || !grammarOf(file) || !isWanted(file) || !isUtf8(Buffer.from(content))) continue;
      const outline = await outlineOf(file, content.toString());
      if (outline) outlines.set(file, outline);
    }
    return new Lab(equipment, commit, await equipment.store.list(commit), outlines);
  }

  outline(file: string): Outline {
    const outline = this.outlines.get(file);
    if (outline === undefined) throw new Error(`${file} was not read`);
    return outline;
  }

  edit(edits: Edits, parent: string = this.commit): Promise<string> {
    const modeOf = (file: string): string => this.files.find((entry) => entry.path === file)?.mode ?? '100644';
    return this.equipment.store.commit(parent, () => ({
      remove: [...edits].flatMap(([file, text]) => (text === null ? file : [])),
      put: [...edits].flatMap(([file, text]) =>
        text === null ? [] : { path: file, mode: modeOf(file), blob: Buffer.from(text) },
      ),
    }));
  }

  /** The command that runs these test files. */
  async commandFor(files: readonly string[]): Promise<string> {
    const detected = await detectTests(this.project, files, files);
    return String(settingsOf({ ...detected, files: [...files] }, this.equipment.own).tests.hidden);
  }

  /** Sandboxes that keep their last build. They suit a commit that changes only tests and the bodies of functions. */
  get builds(): VerifierPool | undefined {
    return this.equipment.builds.canBeReused ? this.built : undefined;
  }

  private withResults(run: CommandRun): TestRun {
    const parse = REPORT_PARSERS[this.equipment.task.spec.tests.format];
    return { ...run, results: run.failure === null ? parse(run.report, run.exitCode) : null };
  }

  /** Waits for a turn. */
  async run(command: string, commit: string, timeoutMs: number, pool: VerifierPool = this.clean): Promise<TestRun> {
    return this.withResults(await this.equipment.turns(() => pool.run(command, commit, timeoutMs)));
  }

  /** Runs an edit to the bodies of functions, for a caller that has a turn. */
  async runEdit(command: string, commit: string, timeoutMs: number, firstBuildMs: number): Promise<TestRun> {
    return this.withResults(await (this.builds ?? this.clean).run(command, commit, timeoutMs, { firstBuildMs }));
  }

  /** Whether the tests still pass on a kept build. That may lack a file they need, or hold one that they left behind. */
  async survivesReuse(command: string, passing: readonly string[]): Promise<boolean> {
    // With services, each command has a new sandbox.
    if (this.equipment.spec.services) return false;
    return this.once(`reuse ${command}`, z.boolean(), async () => {
      await this.run(command, this.commit, FIRST_RUN_MS, this.built);
      const { results } = await this.run(command, this.commit, FIRST_RUN_MS, this.built);
      const passed = new Set(results?.filter((test) => test.passed).map(({ name }) => name));
      return passing.every((name) => passed.has(name));
    });
  }

  /** The result of `work`, which is done once for this commit and these dependencies. */
  once<T>(what: string, schema: z.ZodType<T>, work: () => Promise<T>): Promise<T> {
    const { spec, task } = this.equipment;
    const { tests, env, build } = task.spec;
    const place = [
      spec.engine.name,
      spec.image.id,
      process.version,
      spec.limits,
      spec.dependencies?.id,
      ...(spec.services ? [task.spec.services, imagesOfServices(spec)] : []),
    ];
    return cachedResult('surveys', [what, VERSION, this.commit, tests, env, build, place], schema, work);
  }

  async close(): Promise<void> {
    for (const pool of [this.clean, this.built]) await pool.close();
  }
}
