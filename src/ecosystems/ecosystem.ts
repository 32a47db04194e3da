// All that trialbox knows of one language and its test runners. Every ecosystem's guards apply to every patch.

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

/** Finds wildcards: values that equal anything, and so pass an assertion whatever it expects. */
export interface WildcardWatch {
  /** A patch that adds nothing like this is not watched. */
  sign: RegExp;
  takes(file: string): boolean;
  /** `source`, made to add the line `LABEL:LINE` to the file `log` whenever one of its assertions meets a wildcard. */
  plant(source: string, watch: { stem: string; label: string; log: string }): string;
}

/** What a suite's command left. The report is empty if it left none. */
export interface SuiteOutput {
  log: string;
  report: string;
}

export interface Ecosystem {
  canaries?: CanaryPlanter;
  wildcards?: WildcardWatch;
  /** The words of a runner or compiler on why code did not load, if `output` has any. */
  loadErrorIn(output: SuiteOutput): string | undefined;
  /** For a runner that keeps such words to itself. */
  quietRunner?: {
    /** The command, made to print them, if that is sure to leave its report as it is. Or else as it was. */
    amend(command: string): string;
    /** A command to run only for its log, if `output` still lacks them. */
    commandToExplain(command: string, output: SuiteOutput): string | undefined;
  };
}
