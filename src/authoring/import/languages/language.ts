// How a language's exercises are run, and how their tests are switched on.
import { RUNNERS, type RunnerName } from '../../../ecosystems/runners.js';
import type { TaskFile, TaskSettings } from '../../write.js';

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
  /** Where new files belong too. */
  sources?: string[];
  /** For the prompt. */
  libraries: string;
  /** What the default image lacks. */
  needs?: string;
  ignored?: string;
  adapt(exercise: Exercise): Pick<Exercise, 'repo' | 'tests'> & { settings: TaskSettings };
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
export const testsFor = (runner: RunnerName, files: readonly string[]): TaskSettings['tests'] => ({
  format: RUNNERS[runner].format,
  hidden: RUNNERS[runner].command(files),
});
