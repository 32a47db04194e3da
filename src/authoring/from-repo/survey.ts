// What is known of a lab's tests, and what they make of an edit to its code.
import { z } from 'zod';
import type { Failure } from '../../ecosystems/grammar.js';
import type { TestResult } from '../../ecosystems/reports/report.js';
import { failedIn } from '../../grading/run-signs.js';
import { groupBy } from '../../stats/statistics.js';
import type { Outline, SourceFunction, TestCode } from '../syntax/outline.js';
import { type Span, type Splice, encloses, spliced } from '../syntax/splices.js';
import { findCopies } from './copies.js';
import { type Coverage, measureCoverage } from './coverage.js';
import { Dropped } from './dropped.js';
import { FIRST_RUN_MS, type Lab } from './lab.js';
import { declarationsOf, hasTitles } from './test-names.js';

const SHORTEST_TIMEOUT_MS = 20_000;
const TIMEOUT_FACTOR = 4;

const plainRunSchema = z.object({
  results: z.array(z.object({ name: z.string(), passed: z.boolean(), skipped: z.boolean() })),
  wallMs: z.number(),
});
export type PlainRun = z.output<typeof plainRunSchema>;

/** The `nth` run of `command` on the lab's own commit. */
export function runPlain(lab: Lab, command: string, nth: number = 1): Promise<PlainRun> {
  return lab.once(`run ${nth} ${command}`, plainRunSchema, async () => {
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
}

export class Survey {
  private readonly faultRuns = new Map<Splice, Promise<Observation>>();

  private constructor(
    readonly lab: Lab,
    readonly sources: readonly Outline[],
    /** The code of each test that passes, by its name. */
    readonly passing: ReadonlyMap<string, TestCode[]>,
    readonly coverage: Coverage,
    readonly copies: ReadonlyMap<SourceFunction, string>,
    private readonly timeoutMs: number,
  ) {}

  /** `plain` is a run of `command`. */
  static async of(lab: Lab, sources: readonly Outline[], command: string, plain: PlainRun): Promise<Survey> {
    const tests = [...lab.outlines.values()].flatMap((outline) => outline.tests);
    const names = plain.results.filter(({ passed }) => passed).map(({ name }) => name);
    const passing = new Map(names.map((name) => [name, declarationsOf(name, tests)]));
    const coverage = await measureCoverage(lab, command, sources, tests);
    const timeoutMs = Math.max(SHORTEST_TIMEOUT_MS, TIMEOUT_FACTOR * plain.wallMs);
    return new Survey(lab, sources, passing, coverage, await findCopies(lab, sources), timeoutMs);
  }

  /** The tests that reach the innermost block around `span`. Outside all functions, any test may. */
  reaching(file: string, span: Span): ReadonlySet<TestCode | null> {
    const around = this.lab.outline(file).blocks.filter((block) => block.start <= span.end && span.start <= block.end);
    // A removal also takes the margin and the line's end, which lie outside its block.
    const { text } = this.lab.outline(file);
    const start = span.start + Math.max(0, text.slice(span.start, span.end).search(/\S/));
    const code = { start, end: start + text.slice(span.start, span.end).trim().length };
    const [block] = around.filter((one) => encloses(one, code)).sort((a, b) => b.start - a.start);
    return block ? (this.coverage.get(block) ?? new Set()) : new Set([null]);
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
      return own.map((test) => ({ test, name, failure }));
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

  /** Runs on `commit` the files of the tests in `reaching`. */
  async observe(commit: string, reaching: ReadonlySet<TestCode | null>): Promise<Observation> {
    const tests = [...this.passing.values()].flat().filter((test) => reaching.has(test) || reaching.has(null));
    const files = [...groupBy(tests, ({ file }) => file).keys()].sort();
    if (files.length === 0) return { revealing: new Map(), isStray: false, isRejected: false };
    const { results, report, failure } = await this.lab.run(await this.lab.commandFor(files), commit, this.timeoutMs);
    const failed = failedIn({ results: results ?? [] });
    return {
      revealing: this.lostIn(results ?? [], report ?? '', new Set(tests)),
      isStray: results === null || failed.some((name) => !this.passing.get(name)?.length),
      isRejected: failure === 'timeout' || failure === 'out_of_memory' || failed.some((name) => this.passing.has(name)),
    };
  }

  /** Each fault is run once, whether as a task's own or as a wrong variant of a fix. */
  tryFault(file: string, fault: Splice): Promise<Observation> {
    const run = async (): Promise<Observation> => {
      const commit = await this.lab.edit(new Map([[file, spliced(this.lab.outline(file).text, [fault])]]));
      return this.observe(commit, this.reaching(file, fault));
    };
    const running = this.faultRuns.get(fault) ?? run();
    this.faultRuns.set(fault, running);
    return running;
  }
}
