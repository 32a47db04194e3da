// Several edits share one run if no test reaches two of them. Starting a runner often costs more than its tests.
import type { LimitFunction } from 'p-limit';
import type { TestResult } from '../../ecosystems/reports/report.js';
import type { TestCode } from '../syntax/outline.js';
import type { Edits } from './lab.js';

/** A file with a change in one function's body, and the tests that reach that change. Null stands for any test. */
export interface BodyEdit {
  file: string;
  text: string;
  reaching: ReadonlySet<TestCode | null>;
}

export const textsOf = (edits: readonly BodyEdit[]): Edits => new Map(edits.map(({ file, text }) => [file, text]));

interface Waiting<Result> {
  edit: BodyEdit;
  taken?: { run: Promise<Result[] | null>; at: number };
}

const areIndependent = (one: BodyEdit, other: BodyEdit): boolean =>
  one.file !== other.file &&
  !one.reaching.has(null) &&
  !other.reaching.has(null) &&
  ![...one.reaching].some((test) => other.reaching.has(test));

/**
 * For each edit, the results of the tests that reach it. Null unless all of those ran, and each name in `failed` reaches
 * just one edit. `passing` has the code of each test by its name.
 */
export function resultsByEdit(
  results: readonly TestResult[],
  failed: readonly string[],
  passing: ReadonlyMap<string, readonly TestCode[]>,
  edits: readonly BodyEdit[],
): TestResult[][] | null {
  const names = edits.map(
    ({ reaching }) =>
      new Set([...passing].flatMap(([name, own]) => (own.some((one) => reaching.has(one)) ? name : []))),
  );
  const reported = new Set(results.map(({ name }) => name));
  const isClear =
    names.every((own) => [...own].every((name) => reported.has(name))) &&
    failed.every((name) => names.filter((own) => own.has(name)).length === 1);
  return isClear ? names.map((own) => results.filter(({ name }) => own.has(name))) : null;
}

export interface EditRunner<Result> {
  alone(edit: BodyEdit): Promise<Result>;
  /** A result for each edit, or null if the run does not tell them apart. */
  together(edits: readonly BodyEdit[]): Promise<Result[] | null>;
  /** Whether an edit with this result would have spoilt a shared run, at some cost. */
  spoils(result: Result): boolean;
}

export class SharedRuns<Result> {
  private readonly waiting = new Set<Waiting<Result>>();
  /** Where one edit has spoilt a run, as with an endless loop, the next is likely to. */
  private readonly riskyFiles = new Set<string>();

  constructor(
    private readonly turns: LimitFunction,
    private readonly runs: EditRunner<Result>,
  ) {}

  async try(edit: BodyEdit): Promise<Result> {
    const shared = this.riskyFiles.has(edit.file) ? undefined : await this.share(edit);
    const result = shared ?? (await this.turns(() => this.runs.alone(edit)));
    if (this.runs.spoils(result)) this.riskyFiles.add(edit.file);
    return result;
  }

  /** When its turn comes, an edit takes along each waiting edit that shares no file and no test with those it has. */
  private async share(edit: BodyEdit): Promise<Result | undefined> {
    const own: Waiting<Result> = { edit };
    this.waiting.add(own);
    await this.turns(() => (own.taken ? null : this.start(own)));
    return own.taken && (await own.taken.run)?.[own.taken.at];
  }

  private start(first: Waiting<Result>): Promise<Result[] | null> {
    const all = [first];
    for (const other of this.waiting)
      if (other !== first && all.every(({ edit }) => areIndependent(edit, other.edit))) all.push(other);
    const run =
      all.length > 1
        ? this.runs.together(all.map(({ edit }) => edit))
        : this.runs.alone(first.edit).then((result) => [result]);
    for (const [at, one] of all.entries()) {
      this.waiting.delete(one);
      one.taken = { run, at };
    }
    return run;
  }
}
