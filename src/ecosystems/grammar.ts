// What `task from-repo` needs to read and rewrite one language's code.

/** What a runner reports of one failed test. */
export interface Failure {
  /** Parts of the test's name, as the report's parser spells it. */
  titles: string[];
  /** What the test saw. It names no line of the code under test. */
  observed: string;
  /** All of the text, with the files and lines that led there. */
  trace: string;
}

/** Code that notes which test reaches which block. The variable `CURRENT_TEST` holds the number of the running test. */
export interface Probes {
  /** A statement that sets the variable. `helper` is a name that no other file has. */
  mark(test: number, helper: string): string;
  /** A statement that adds the line `TEST BLOCK` to `PROBE_LOG`, once a test. */
  hit(block: number, helper: string): string;
  /** Code for the top of the file, after what the query captures as `@preamble`, and for its end. */
  define(helper: string): { head: string; tail: string };
  /** Variables for the run, as a shell sets them. */
  env?: string;
}

export const CURRENT_TEST = 'PROBED_TEST';
export const PROBE_LOG = '/tmp/probes.log';

export interface Grammar {
  /** The name of the tree-sitter parser for this file, if it is of this language. */
  parserOf(file: string): string | undefined;
  /**
   * A tree-sitter query, with these captures:
   * - `@function` and `@group`, each with its `@name` and `@body`. A method may have its `@owner`. `@doc`: a statement that
   *   documents its function.
   * - `@test` with its `@name` and `@body`, where a test is no function. `@name` is left out unless it is fixed text.
   * - `@block`: a list of statements. `@never`: a block or a function that cannot take a probe.
   * - `@swap`: a word of `swaps`. `@number`. `@removable`: a statement. `@outer`: what its `@inner` may stand in for.
   * - `@import` with its `@name` and its `@statement`. `@local`: a variable being declared. `@preamble`.
   */
  query: string;
  /** The types of the nodes that only wrap a function or a test, such as an export. */
  wrappers: string[];
  /** What a function or a group has before its body if it is test code. */
  testHead?: RegExp;
  /** A comment that starts what a test must print. */
  expectedOutput?: RegExp;
  /** Its runners fail a file with no tests. */
  needsTests?: boolean;
  /** Pairs of words that are mistaken for each other. */
  swaps: [string, string][];
  /** The body of a function that has yet to be written. */
  stub: string;
  probes: Probes;
  /** Variables, as a shell sets them, with which its runner passes over all but the tests of these names. */
  only?(names: readonly string[]): string;
  /** A test with this in its code runs beside others, so the probes cannot tell what each reaches. */
  concurrent?: RegExp;
  /** For a report of any of its runners. */
  failuresIn(report: string): Failure[];
}

export const COMMON_SWAPS: Grammar['swaps'] = [
  ['<', '<='],
  ['>', '>='],
  ['==', '!='],
  ['&&', '||'],
  ['+', '-'],
  ['+=', '-='],
  ['true', 'false'],
  ['min', 'max'],
];
