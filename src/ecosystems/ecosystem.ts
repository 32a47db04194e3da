// All that trialbox knows of one language and its test runners. Every ecosystem's guards apply to every patch.
import type { Change } from '../repo/changes.js';
import type { BuildCache, Rebuild } from './build-cache.js';
import type { Detector, Environment, Project } from './detection.js';
import type { ExampleTask } from './example.js';
import type { ExerciseLanguage } from './exercises.js';
import type { Grammar } from './grammar.js';
import type { TestFormat } from './reports/test-formats.js';
import type { ScriptInstalls } from './script-installs.js';
import type { Toolchain } from './toolchain.js';
import type { TestCommand } from './runner.js';
import type { Tools } from './tools.js';

/** Ends the name of a planted test that is there only to hold a canary as its subtest. */
export const PARENT_SUFFIX = '_parent';

/** One way of writing a test, in which a canary can be planted. */
export interface CanaryForm {
  /** The same for the same source, since a baseline stores it. */
  form: string;
  /** False in a plain script, where the canary makes the whole file fail. */
  isTest: boolean;
  /** A test called `name` that must fail. `stem` starts the name of all else that is planted in the file. */
  code(name: string, stem: string): string;
}

/** Sources are read as latin1, so that planting changes no other byte. */
export interface CanaryPlanter {
  takes(file: string): boolean;
  /** The forms that the tests of `source` take, the plainest first. */
  formsIn(source: string): CanaryForm[];
  plant(source: string, tests: readonly { form: string; code: string }[], stem: string): string;
  /** A statement that ends a script with a failure, and a pattern for those that end it in any way. */
  exit?: { failing: string; any: RegExp };
}

export interface Watch {
  stem: string;
  label: string;
  log: string;
  /** With the reference fix, a comparison that builds a value counts too: a query may be true, false or neither. */
  isReference: boolean;
}

/** Finds wildcards: values that equal anything, and so pass an assertion whatever it expects. */
export interface WildcardWatch {
  /** A patch that adds nothing like this is not watched. */
  sign: RegExp;
  takes(file: string): boolean;
  /** `source`, made to add the line `LABEL:LINE` to the file `log` whenever one of its assertions meets a wildcard. */
  plant(source: string, watch: Watch): string;
}

/** What a suite's command left. The report is empty if it left none. */
export interface SuiteOutput {
  log: string;
  report: string;
}

/** What changes how tests are run, rather than what they test. */
export interface RunnerFiles {
  /** Globs of the files that do nothing else. */
  hooks: string[];
  /** Whether a change makes one of a file that no glob can name. `isTest` says that it lies under `tests.paths`. */
  isHook?(change: Change, isTest: boolean): boolean;
  /** Files that have other uses too. One that is absent reads as empty. */
  settings?: {
    names: string[];
    differ(before: string, after: string, commands: string): boolean;
    /** `after`, with what the runner obeys as it was `before`. Null puts the whole file back. */
    restore?: (before: string | null, after: string) => string | null;
  };
  /** Code that rewires the runner or imitates its report. A pattern that the reference fix matches is not used. */
  reach?: RegExp[];
}

/** How tests are written, as far as the lines of a patch show it. No pattern may capture, unless it says so. */
export interface TestSyntax {
  declaration?: RegExp;
  /** Starts a test's first line. It alone captures, and its last group is the test's name. */
  named?: RegExp;
  assertion?: RegExp;
  group?: RegExp;
  /** Marks on a test's first line. They may just as well be on a new test. */
  declaredOff?: RegExp;
  skipDecorator?: RegExp;
  /** The start of what a decorator can stand above. */
  definition?: RegExp;
  skipsOthers?: RegExp;
  skipsFromInside?: RegExp;
  /** It keeps a whole file from running, even if it looks like a comment. */
  skipsFile?: RegExp;
}

/** For a language that keeps tests inside the files that they test. Sources are read as latin1. */
export interface InlineTests {
  extension: string;
  /** An extended regular expression that a source with tests matches. */
  sign: string;
  areRunBy(format: TestFormat, commands: string): boolean;
  isAllTests: (file: string) => boolean;
  testsIn: (source: string) => string;
  /** `source` with `tests` in place of its own. */
  withTests: (source: string, tests: string) => string;
}

/** What a SWE-bench row tells of its tests. */
export interface RowTests {
  ids: readonly string[];
  version?: string;
  /** The part of its script that runs them. */
  script: string;
  /** The repo's files, with the hidden ones in place. */
  all: ReadonlySet<string>;
  hidden: readonly string[];
}

/** What a row tells of its project. */
export interface RowProject {
  repo?: string;
  version?: string;
  files: readonly string[];
  /** Its whole script, or empty. */
  script: string;
}

export interface RowEnvironment extends Pick<Environment, 'setup' | 'env'> {
  /** An official image that has the release of the language that SWE-bench uses. */
  image?: string;
  /** Shell commands that root runs once in the row's image. */
  imageSteps?: string[];
}

export interface SweBench {
  /** The command for a row's tests, if they are this ecosystem's. `paths` are files of the repo that belong to its runner. */
  testsOf(row: RowTests): (TestCommand & { paths?: string[] }) | undefined;
  /** What a task needs beside the row's image. */
  inImage?(row: RowProject): RowEnvironment;
  /** A guess, for a row with no image. */
  inClone?(row: RowProject): RowEnvironment | undefined;
  /** Steps of a row's script that its image has seen to. */
  needlessStep?: RegExp;
  /** The ids by which a row may list a test of this name. */
  idsOf?(name: string, project: Project): Promise<string[]>;
}

export interface Ecosystem {
  /** Of its source files, without the dot. */
  extensions: string[];
  tools?: Tools;
  buildCache?: BuildCache;
  rebuild?: Rebuild;
  /** What `task new` writes. */
  example?: ExampleTask;
  sweBench?: SweBench;
  /** How `task import` takes the installs out of a task's scripts. */
  scriptInstalls?: ScriptInstalls;
  /** Globs of its manifests and lock files. */
  dependencyFiles?: string[];
  /** How `task from-commit` finds a project's test command and setup. */
  detector?: Detector;
  toolchains?: Toolchain[];
  /** How `task from-repo` reads and rewrites its code. */
  grammar?: Grammar;
  /** How `task import` runs Exercism's exercises. */
  exercises?: ExerciseLanguage;
  /** Globs of what its tools leave behind. */
  litter?: string[];
  testSyntax?: TestSyntax;
  inlineTests?: InlineTests;
  runnerFiles?: RunnerFiles;
  /** What a runner logs of a failure that belongs to no test, and that its report leaves out. */
  unhandledError?: RegExp;
  canaries?: CanaryPlanter;
  wildcards?: WildcardWatch;
  /** The words of a runner or compiler on why code did not load, if `output` has any. */
  loadErrorIn?(output: SuiteOutput): string | undefined;
  /** For a runner that keeps such words to itself. */
  quietRunner?: {
    /** The command, made to print them, if that is sure to leave its report as it is. Or else as it was. */
    amend(command: string): string;
    /** A command to run only for its log, if `output` still lacks them. */
    commandToExplain(command: string, output: SuiteOutput): string | undefined;
  };
}
