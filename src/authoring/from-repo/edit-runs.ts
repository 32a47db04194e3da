// What a lab's tests make of an edit to its code.
import type { Failure } from '../../ecosystems/grammar.js';
import type { TestResult } from '../../ecosystems/reports/report.js';
import { failedIn } from '../../grading/run-signs.js';
import type { Outline, TestCode } from '../syntax/outline.js';
import { type Span, type Splice, spliced, textAt } from '../syntax/splices.js';
import type { Deadlines } from './deadlines.js';
import type { Lab, TestRun } from './lab.js';
import { type BodyEdit, SharedRuns, resultsByEdit, textsOf } from './shared-runs.js';
import type { Survey } from './survey.js';
import { failingLine, hasTitles } from './test-names.js';

const MOST_PICKED = 200;

/** One test that passed, and no longer does. */
export interface Case {
  name: string;
  /** Missing if it did not get to run. */
  failure?: Failure;
  /** It does not reach the edit, and failed without a message, as a waiting test does when another one crashes. */
  isUnrelated?: boolean;
}

export interface Observation {
  /** The tests that reveal the edit. */
  revealing: Map<TestCode, Case[]>;
  /** Something else failed: a build, a whole file, or a test whose code was not found. */
  isStray: boolean;
  /** A test that passed fails, or the run does not end. */
  isRejected: boolean;
  /** The run had other edits too, so what a test saw may partly come from one of those. */
  isShared?: boolean;
}

const UNSEEN: Observation = { revealing: new Map(), isStray: false, isRejected: false };

type Reaching = BodyEdit['reaching'];

/** The tests that run beside others. Null if a helper function turns that on, since any test may call it. */
function concurrentTestsOf(outlines: readonly Outline[]): TestCode[] | null {
  const isConcurrent = ({ grammar, text }: Outline, span: Span): boolean =>
    grammar.concurrent?.test(textAt(text, span)) ?? false;
  if (outlines.some((one) => one.functions.some(({ body }) => isConcurrent(one, body)))) return null;
  return outlines.flatMap((one) => one.tests.filter(({ span }) => isConcurrent(one, span)));
}

export class EditRuns {
  private readonly lab: Lab;
  private readonly concurrent: TestCode[] | null;
  private readonly shared: SharedRuns<Observation>;
  private readonly faultRuns = new Map<Splice, Promise<Observation>>();

  constructor(
    private readonly survey: Survey,
    private readonly deadlines: Deadlines,
  ) {
    this.lab = survey.lab;
    this.concurrent = concurrentTestsOf([...this.lab.outlines.values()]);
    this.shared = new SharedRuns(this.lab.equipment.turns, {
      alone: (edit) => this.observeEdits([edit], this.testsIn(edit.reaching)),
      together: (edits) => this.observeTogether(edits),
      // A build that fails does so at once, and says nothing of the file's other edits.
      spoils: ({ isStray, isRejected }) => isStray && isRejected,
    });
  }

  private isSingleTest(name: string): boolean {
    const code = this.survey.passing.get(name);
    return code !== undefined && (code.length > 0 || this.lab.index.hasNoCode(name));
  }

  failuresIn(report: string | null): Failure[] {
    const grammars = new Set(this.survey.sources.map(({ grammar }) => grammar));
    return [...grammars].flatMap((grammar) => grammar.failuresIn(report ?? ''));
  }

  /** What a run shows of the tests that pass on the lab's own commit. */
  lostIn(
    results: readonly TestResult[],
    failures: readonly Failure[],
    reaching: ReadonlySet<TestCode | null>,
  ): Observation['revealing'] {
    const failed = new Set(failedIn({ results: [...results] }));
    const reported = new Set(results.map(({ name }) => name));
    const lost = [...this.survey.passing].flatMap(([name, tests]) => {
      // A crash keeps later tests from running. Those that reach the edit may reveal it too.
      const own = failed.has(name) ? tests : reported.has(name) ? [] : tests.filter((test) => reaching.has(test));
      const fitting =
        own.length > 0 && failed.has(name) ? failures.filter(({ titles }) => hasTitles(name, titles)) : [];
      const failure = fitting.sort((a, b) => b.titles.join('').length - a.titles.join('').length)[0];
      // Where several tests go by one name, the lines in the trace tell which of them failed so.
      const isOf = (test: TestCode): boolean =>
        own.length === 1 || failingLine(this.lab.outline(test.file), test, failure) !== undefined;
      return own.map((test) => ({
        test,
        name,
        failure: isOf(test) ? failure : undefined,
        isUnrelated: !reaching.has(test) && !failure?.observed,
      }));
    });
    const byTest = new Map<TestCode, Case[]>();
    for (const { test, ...one } of lost) byTest.set(test, [...(byTest.get(test) ?? []), one]);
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
    const names = [...new Set([...tests, ...(this.concurrent ?? [])].map(({ titles }) => titles.at(-1) ?? ''))];
    const canPick = this.concurrent && names.length <= MOST_PICKED && names.every((name) => /^\w+$/.test(name));
    return grammar.only && canPick ? `export ${grammar.only(names)}\n${command}` : command;
  }

  private testsIn(reaching: Reaching): TestCode[] {
    return [...this.survey.passing.values()].flat().filter((test) => reaching.has(test) || reaching.has(null));
  }

  /** Returns a function that runs `command` on these edits, with a timeout. */
  private async runnerOf(command: string, edits: readonly BodyEdit[]): Promise<(ms: number) => Promise<TestRun>> {
    const { lab, deadlines } = this;
    const commit = await lab.edit(textsOf(edits));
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
    return failedIn({ results: results ?? [] }).filter((name) => !this.survey.failing.has(name));
  }

  private observationOf(
    run: TestRun,
    tests: readonly TestCode[],
    failures: readonly Failure[] = this.failuresIn(run.report),
  ): Observation {
    const { results, failure } = run;
    const failed = this.newlyFailed(run);
    return {
      revealing: this.lostIn(results ?? [], failures, new Set(tests)),
      // Some runners leave an empty report where the build fails.
      isStray: !results?.length || failed.some((name) => !this.isSingleTest(name)),
      isRejected:
        failure === 'timeout' || failure === 'out_of_memory' || failed.some((name) => this.survey.passing.has(name)),
    };
  }

  private async observeTogether(edits: readonly BodyEdit[]): Promise<Observation[] | null> {
    const tests = edits.map(({ reaching }) => this.testsIn(reaching));
    const run = await this.deadlines.briefly(await this.runnerOf(await this.commandFor(tests.flat()), edits));
    const parts = resultsByEdit(run.results ?? [], this.newlyFailed(run), this.survey.passing, edits);
    if (parts === null) return null;
    const failures = this.failuresIn(run.report);
    return parts.map((results, at) => ({
      ...this.observationOf({ ...run, results }, tests[at] ?? [], failures),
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
    return { file, text: spliced(this.lab.outline(file).text, [fault]), reaching: this.survey.reaching(file, fault) };
  }

  /** Each fault is run once, whether as a task's own or as a wrong variant of a fix. */
  tryFault(file: string, fault: Splice): Promise<Observation> {
    const running = this.faultRuns.get(fault) ?? this.tryEdit(this.editOf(file, fault));
    this.faultRuns.set(fault, running);
    return running;
  }

  /** One failure rejects a variant, so where many tests reach it, the task's `own` few run first. */
  async tryVariant(file: string, fault: Splice, own: readonly TestCode[]): Promise<Observation> {
    if (this.faultRuns.has(fault) || !this.survey.isWidelyReached(file, fault)) return this.tryFault(file, fault);
    const quick = await this.lab.equipment.turns(() => this.observeEdits([this.editOf(file, fault)], own));
    return quick.isRejected || quick.isStray ? quick : this.tryFault(file, fault);
  }
}
