// What a step of `init` gets, and what it gives back.
import type { AuditSuite } from '../config/audit-suites.js';
import type { EngineName } from '../sandbox/engines.js';

export interface MenuOption<Value> {
  value: Value;
  label: string;
  hint?: string | undefined;
}

/** Every question comes with the answer that an unattended `init` takes. */
export interface Dialog {
  pick<Value>(question: string, choices: MenuOption<Value>[], suggested: Value): Promise<Value>;
  /** At least one, unless `mayBeNone`. */
  pickSome<Value>(
    question: string,
    choices: MenuOption<Value>[],
    suggested: Value[],
    options?: { mayBeNone: boolean },
  ): Promise<Value[]>;
  /** `check` throws an error that says what is wrong with an answer. */
  text(question: string, suggested: string, check: (answer: string) => unknown): Promise<string>;
  confirm(question: string, suggested: boolean): Promise<boolean>;
  say(line: string): void;
  warn(message: string): void;
}

export function unattended(say: (line: string) => void): Dialog {
  const take = <Value, Answer>(question: string, choices: MenuOption<Value>[], answer: Answer): Promise<Answer> => {
    const taken: unknown[] = [answer].flat();
    const labels = choices.filter(({ value }) => taken.includes(value)).map(({ label }) => label);
    if (choices.length > 1) say(`${question} ${labels.join(', ')}`);
    return Promise.resolve(answer);
  };
  return {
    pick: take,
    pickSome: take,
    text: (_question, suggested) => Promise.resolve(suggested),
    confirm: (_question, suggested) => Promise.resolve(suggested),
    say,
    warn: (message) => say(`warning: ${message}`),
  };
}

/** Answers from the command line. Their questions are not asked. */
export interface Answers {
  sandbox?: EngineName | 'auto';
  modelUrl?: string;
  model?: string[];
  apiKeyEnv?: string;
  agent?: string[];
  examples?: boolean;
  runs?: string;
  suite?: AuditSuite;
  judge?: string;
}

export interface StepContext {
  /** The config that is to be written, as an absolute path. */
  file: string;
  answers: Answers;
  dialog: Dialog;
  /** Where a model server may be. No other place is asked, unless the user names it. */
  lookAt: readonly string[];
}

/** A step only looks and asks. Nothing is written until the last question has its answer. */
export interface ConfigSection {
  /** Its lines of the config. */
  lines: string[];
  /** What it found and chose, for `--json`. */
  facts: Record<string, unknown>;
  /** Why `run` would not work yet, with the cure. */
  problem?: string | undefined;
  /** Returns the files and folders that it has made. */
  write?(): Promise<string[]>;
}

/** `earlier` has the facts of the steps before it. */
export type WizardStep = (context: StepContext, earlier: ConfigSection['facts']) => Promise<ConfigSection>;
