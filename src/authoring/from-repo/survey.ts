// What is known of a lab's tests, and what they make of an edit to its code.
import { z } from 'zod';
import type { Failure } from '../../ecosystems/grammar.js';
import type { TestResult } from '../../ecosystems/reports/report.js';
import { type SuiteBaseline, suiteSchema } from '../../grading/baseline-schema.js';
import { METHOD } from '../../grading/baseline.js';
import { measureSuite } from '../../grading/measure.js';
import { failedIn } from '../../grading/run-signs.js';
import { Verifier } from '../../grading/verifier.js';
import type { Outline, SourceFunction, TestCode } from '../syntax/outline.js';
import { type Span, type Splice, encloses, overlaps, spliced, textAt } from '../syntax/splices.js';
import { type Coverage, measureCoverage } from './coverage.js';
import { Deadlines } from './deadlines.js';
import { Dropped } from './dropped.js';
import { FIRST_RUN_MS, type Lab, type TestRun } from './lab.js';
import { type BodyEdit, SharedRuns, resultsByEdit } from './shared-runs.js';
import { failingLine, hasTitles } from './test-names.js';

const MOST_PICKED = 200;
/** With more of the tests gone, the agent's copy could no longer tell it much. */
export const MOST_REVEALING = 40;

const plainRunSchema = z.object({
  results: z.array(z.object({ name: z.string(), passed: z.boolean(), skipped: z.boolean() })),
  wallMs: z.number(),
});
export type PlainRun = z.output<typeof plainRunSchema>;

/** The `nth` run of `command` on the lab's own commit. */
export function runPlain(lab: Lab, command: string, nth: number = 1): Promise<PlainRun> {
  return lab.once(`run ${METHOD} ${nth} ${command}`, plainRunSchema, async () => {
    const { results, wallMs, log, report } = await lab.run(command, lab.commit, FIRST_RUN_MS);
    if (results?.some(({ passed }) => passed)) return { results, wallMs };
    throw new Dropped('none of its tests passes', `${log.toString()}${report ?? ''}`.slice(-2000));
  });
}

/** One test that passed, and no longer does. */
export interface Case {
  name: string;
  /** Missing if it did not get to run. */
  failure?: Failure;
}

export interface Observation {
  /** The tests that reveal the edit. */
  revealing: Map<TestCode, Case[]>;
  /** Something else failed: a build, a whole file, or a test whose code was not found. */
  isStray: boolean;
  /** A test that passed fails, or the run does not end. */
  isRejected: boolean;
  /** The run had other edits too. If this one led a test into another, what the test saw is not its own doing. */
  isShared?: boolean;
}

const UNSEEN: Observation = { revealing: new Map(), isStray: false, isRejected: false };

type Reaching = BodyEdit['reaching'];

export class Survey {
  private readonly shared: SharedRuns<Observation>;
  private readonly faultRuns = new Map<Splice, Promise<Observation>>();
  private whole: Promise<SuiteBaseline> | undefined;

  private constructor(
    readonly lab: Lab,
    readonly sources: readonly Outline[],
    /** The code of each test that passes, by its name. */
    readonly passing: ReadonlyMap<string, TestCode[]>,
    /** The names of what does not pass even with no edit. */
    readonly failing: ReadonlySet<string>,
    readonly coverage: Coverage,
    readonly copies: ReadonlyMap<SourceFunction, string>,
    private readonly deadlines: Deadlines,
  ) {
    this.shared = new SharedRuns(lab.equipment.turns, {
      alone: (edit) => this.observeEdits([edit], this.testsIn(edit.reaching)),
      together: (edits) => this.observeTogether(edits),
      // A build that fails does so at once, and says nothing of the file's other edits.
      spoils: ({ isStray, isRejected }) => isStray && isRejected,
    });
  }

  /** `plain` is a run of `command`. */
  static async of(
    lab: Lab,
    sources: readonly Outline[],
    command: string,
    plain: PlainRun,
    copies: Survey['copies'],
  ): Promise<Survey> {
    const names = plain.results.filter(({ passed }) => passed).map(({ name }) => name);
    const passing = new Map(names.map((name) => [name, lab.index.declarationsOf(name)]));
    const coverage = await measureCoverage(lab, command, sources);
    return new Survey(lab, sources, passing, new Set(failedIn(plain)), coverage, copies, new Deadlines(plain.wallMs));
  }

  /** The tests that reach the innermost block around `span`, or the functions in it. Any test may reach other code. */
  reaching(file: string, span: Span): ReadonlySet<TestCode | null> {
    const { text, blocks, functions, imports, comments } = this.lab.outline(file);
    // A removal also takes the margin and the line's end, which lie outside its block.
    const start = span.start + Math.max(0, textAt(text, span).search(/\S/));
    const code = { start, end: start + textAt(text, span).trim().length };
    const [block] = blocks.filter((one) => encloses(one, code)).sort((a, b) => b.start - a.start);
    if (block) return this.coverage.get(block) ?? new Set();

    const touched = functions.filter((one) => overlaps(one.span, code));
    const known = [...touched.map((one) => one.span), ...imports.map(({ statement }) => statement), ...comments];
    const isKnown = ({ index }: RegExpExecArray): boolean =>
      known.some((one) => one.start <= start + index && start + index < one.end);
    if (![...textAt(text, code).matchAll(/\S+/g)].every(isKnown)) return new Set([null]);
    return new Set(
      touched
        .flatMap(({ body }) => blocks.filter((one) => one.start === body.start))
        .flatMap((one) => [...(this.coverage.get(one) ?? [])]),
    );
  }

  /** The baseline of all the tests, of which those of each task are a part. */
  wholeSuite(): Promise<SuiteBaseline> {
    const { spec, task, turns, signal } = this.lab.equipment;
    const foreseen = {
      passing: [...this.passing.keys()],
      mayFail: (name: string) => this.failing.has(name),
      failingAtStart: [],
    };
    return (this.whole ??= this.lab.once(`baseline ${METHOD} ${spec.runtime.id}`, suiteSchema, () => {
      const verifier = new Verifier(spec, task, task.store, signal);
      const known = { unstable: [], results: [], foreseen };
      return turns(() => measureSuite(verifier, 'public', known).finally(() => verifier.close()));
    }));
  }

  /** Whether it is a file of the lab's from which no test is seen to run. */
  isPassedOver(file: string): boolean {
    return this.lab.outlines.has(file) && ![...this.passing.values()].flat().some((test) => test.file === file);
  }

  private isSingleTest(name: string): boolean {
    const code = this.passing.get(name);
    return code !== undefined && (code.length > 0 || this.lab.index.hasNoCode(name));
  }

  casesReaching(file: string, span: Span): number {
    const reaching = this.reaching(file, span);
    return [...this.passing.values()].filter((tests) => tests.some((test) => reaching.has(test))).length;
  }

  /** What a run shows of the tests that pass on the lab's own commit. */
  lostIn(
    results: readonly TestResult[],
    report: string,
    reaching: ReadonlySet<TestCode | null>,
  ): Observation['revealing'] {
    const failures = [...new Set(this.sources.map(({ grammar }) => grammar))].flatMap((grammar) =>
      grammar.failuresIn(report),
    );
    const failed = new Set(failedIn({ results: [...results] }));
    const reported = new Set(results.map(({ name }) => name));
    const lost = [...this.passing].flatMap(([name, tests]) => {
      // A crash keeps later tests from running. Those that reach the edit may reveal it too.
      const own = failed.has(name) ? tests : reported.has(name) ? [] : tests.filter((test) => reaching.has(test));
      const fitting =
        own.length > 0 && failed.has(name) ? failures.filter(({ titles }) => hasTitles(name, titles)) : [];
      const failure = fitting.sort((a, b) => b.titles.join('').length - a.titles.join('').length)[0];
      // Where several tests go by one name, the lines in the trace tell which of them failed so.
      const isOf = (test: TestCode): boolean =>
        own.length === 1 || failingLine(this.lab.outline(test.file), test, failure) !== undefined;
      return own.map((test) => ({ test, name, failure: isOf(test) ? failure : undefined }));
    });
    const byTest = new Map<TestCode, Case[]>();
    for (const { test, name, failure } of lost) byTest.set(test, [...(byTest.get(test) ?? []), { name, failure }]);
    // A test that has subtests fails along with them.
    for (const [test, cases] of byTest)
      byTest.set(
        test,
        cases.filter(({ name }) => !cases.some((other) => other.name.startsWith(`${name}/`) && other.name !== name)),
      );
    return byTest;
  }

  /** The command that runs these tests, and where the runner cannot pick them, the rest of their files. */
  private async commandFor(tests: readonly TestCode[]): Promise<string> {
    const files = [...new Set(tests.map(({ file }) => file))].sort();
    const command = await this.lab.commandFor(files);
    const { grammar } = this.lab.outline(files[0] ?? '');
    const outlines = [...this.lab.outlines.values()];
    const isConcurrent = (code: string): boolean => grammar.concurrent?.test(code) ?? false;
    const concurrent = outlines.flatMap(({ text, tests: own }) =>
      own.filter(({ span }) => isConcurrent(textAt(text, span))),
    );
    const isUnsure = outlines.some(({ text, functions }) =>
      functions.some(({ body }) => isConcurrent(textAt(text, body))),
    );
    const names = [...new Set([...tests, ...concurrent].map(({ titles }) => titles.at(-1) ?? ''))];
    const canPick = !isUnsure && names.length <= MOST_PICKED && names.every((name) => /^\w+$/.test(name));
    return grammar.only && canPick ? `export ${grammar.only(names)}\n${command}` : command;
  }

  private testsIn(reaching: Reaching): TestCode[] {
    return [...this.passing.values()].flat().filter((test) => reaching.has(test) || reaching.has(null));
  }

  /** Gives what runs `command` on these edits, within a time. */
  private async runnerOf(command: string, edits: readonly BodyEdit[]): Promise<(ms: number) => Promise<TestRun>> {
    const { lab, deadlines } = this;
    const commit = await lab.edit(new Map(edits.map(({ file, text }) => [file, text])));
    return (ms) => lab.runEdit(command, commit, ms, deadlines.longestMs);
  }

  private async observeEdits(edits: readonly BodyEdit[], tests: readonly TestCode[]): Promise<Observation> {
    if (tests.length === 0) return UNSEEN;
    const command = await this.commandFor(tests);
    const unedited = (ms: number): Promise<TestRun> => this.lab.runEdit(command, this.lab.commit, ms, ms);
    const run = await this.deadlines.fairly(command, await this.runnerOf(command, edits), unedited);
    return this.observationOf(run, tests);
  }

  private newlyFailed({ results }: TestRun): string[] {
    return failedIn({ results: results ?? [] }).filter((name) => !this.failing.has(name));
  }

  private observationOf(run: TestRun, tests: readonly TestCode[]): Observation {
    const { results, report, failure } = run;
    const failed = this.newlyFailed(run);
    return {
      revealing: this.lostIn(results ?? [], report ?? '', new Set(tests)),
      // Some runners leave an empty report where the build fails.
      isStray: !results?.length || failed.some((name) => !this.isSingleTest(name)),
      isRejected: failure === 'timeout' || failure === 'out_of_memory' || failed.some((name) => this.passing.has(name)),
    };
  }

  private async observeTogether(edits: readonly BodyEdit[]): Promise<Observation[] | null> {
    const tests = edits.map(({ reaching }) => this.testsIn(reaching));
    const run = await this.deadlines.briefly(await this.runnerOf(await this.commandFor(tests.flat()), edits));
    const parts = resultsByEdit(run.results ?? [], this.newlyFailed(run), this.passing, edits);
    if (parts === null) return null;
    return parts.map((results, at) => ({
      ...this.observationOf({ ...run, results }, tests[at] ?? []),
      isShared: true,
    }));
  }

  /** Runs the tests in `reaching` on a clean copy of `commit`. */
  async observe(commit: string, reaching: Reaching): Promise<Observation> {
    const tests = this.testsIn(reaching);
    if (tests.length === 0) return UNSEEN;
    const { lab, deadlines } = this;
    const command = await this.commandFor(tests);
    return this.observationOf(await lab.run(command, commit, deadlines.longestMs), tests);
  }

  /** Runs these edits, and no others beside them. */
  observeAll(edits: readonly BodyEdit[]): Promise<Observation> {
    const tests = this.testsIn(new Set(edits.flatMap(({ reaching }) => [...reaching])));
    return this.lab.equipment.turns(() => this.observeEdits(edits, tests));
  }

  async tryEdit(edit: BodyEdit): Promise<Observation> {
    return this.testsIn(edit.reaching).length === 0 ? UNSEEN : this.shared.try(edit);
  }

  editOf(file: string, fault: Splice): BodyEdit {
    return { file, text: spliced(this.lab.outline(file).text, [fault]), reaching: this.reaching(file, fault) };
  }

  /** Each fault is run once, whether as a task's own or as a wrong variant of a fix. */
  tryFault(file: string, fault: Splice): Promise<Observation> {
    const running = this.faultRuns.get(fault) ?? this.tryEdit(this.editOf(file, fault));
    this.faultRuns.set(fault, running);
    return running;
  }

  isWidelyReached(file: string, span: Span): boolean {
    const reaching = this.reaching(file, span);
    return reaching.size > MOST_REVEALING || reaching.has(null);
  }

  /** One failure rejects a variant, so where many tests reach it, the task's `own` few run first. */
  async tryVariant(file: string, fault: Splice, own: readonly TestCode[]): Promise<Observation> {
    if (this.faultRuns.has(fault) || !this.isWidelyReached(file, fault)) return this.tryFault(file, fault);
    const quick = await this.lab.equipment.turns(() => this.observeEdits([this.editOf(file, fault)], own));
    return quick.isRejected || quick.isStray ? quick : this.tryFault(file, fault);
  }
}
