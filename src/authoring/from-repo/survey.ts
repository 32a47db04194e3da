// What is known of a lab's tests: which pass, and what each reaches.
import { z } from 'zod';
import { type SuiteBaseline, suiteSchema } from '../../grading/baseline-schema.js';
import { METHOD } from '../../grading/baseline.js';
import { measureSuite } from '../../grading/measure.js';
import { failedIn } from '../../grading/run-signs.js';
import { Verifier } from '../../grading/verifier.js';
import type { Outline, SourceFunction, TestCode } from '../syntax/outline.js';
import { type Span, encloses, overlaps, textAt } from '../syntax/splices.js';
import { type Coverage, measureCoverage } from './coverage.js';
import { Deadlines } from './deadlines.js';
import { Dropped } from './dropped.js';
import { EditRuns } from './edit-runs.js';
import { FIRST_RUN_MS, type Lab } from './lab.js';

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

export class Survey {
  readonly runs: EditRuns;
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
    wallMs: number,
  ) {
    this.runs = new EditRuns(this, new Deadlines(wallMs));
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
    return new Survey(lab, sources, passing, new Set(failedIn(plain)), coverage, copies, plain.wallMs);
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

  casesReaching(file: string, span: Span): number {
    const reaching = this.reaching(file, span);
    return [...this.passing.values()].filter((tests) => tests.some((test) => reaching.has(test))).length;
  }

  isWidelyReached(file: string, span: Span): boolean {
    const reaching = this.reaching(file, span);
    return reaching.size > MOST_REVEALING || reaching.has(null);
  }
}
