// How a language's exercises are run, and how their tests are switched on.
import type { TaskFile } from '../repo/task-file.js';
import type { Environment } from './detection.js';
import type { TestCommand } from './runner.js';

interface Exercise {
  repo: TaskFile[];
  tests: TaskFile[];
  meta: TaskFile[];
  note: (text: string) => void;
}

export interface ExerciseLanguage {
  name: string;
  extension: string;
  /** Test files that the exercise's own list leaves out match these too. */
  testPaths: string[];
  /** What the agent sees, and cannot change for the tests. */
  fixed?: string[];
  /** An exercise may list it among its solution's files, though the work is not there. */
  manifest?: string;
  /** Where new files belong too. */
  sources?: string[];
  /** For the prompt. */
  libraries: string;
  /** What the default image lacks. */
  needs?: string;
  ignored?: string;
  adapt(exercise: Exercise): Pick<Exercise, 'repo' | 'tests'> & { settings: Environment & { tests: TestCommand } };
}

export const STANDARD_ONLY = 'Use only the standard library.';

export const namesOf = (files: readonly TaskFile[], pattern: RegExp): string[] =>
  files.map((file) => file.path).filter((file) => pattern.test(file));
export const holding = (files: readonly TaskFile[], pattern: RegExp): string[] =>
  files.filter(({ content }) => pattern.test(content.toString())).map((file) => file.path);
export const textOf = (files: readonly TaskFile[], name: string): string | undefined =>
  files
    .find((file) => file.path === name)
    ?.content.toString()
    .trimStart();
