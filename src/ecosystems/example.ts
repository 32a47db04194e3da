// The small task that `task new` writes, as each language has it.
import type { TestCommand } from './runner.js';

export interface ExampleTask {
  language: string;
  file: string;
  /** The lines of that file before the faulty one, and after it. */
  around: [before: string[], after: string[]];
  faulty: string;
  fixed: string;
  others: Record<string, string>;
  hidden: Record<string, string>;
  scope: string[];
  tests: TestCommand & { public: string };
}

export type Cases = Record<string, [title: string, slug: string]>;

export const PUBLIC_CASES: Cases = { 'joins words with a dash': ['Hello World', 'hello-world'] };
export const HIDDEN_CASES: Cases = {
  'makes one dash of many spaces': ['Red   Green', 'red-green'],
  'drops spaces at both ends': ['  Blue ', 'blue'],
};
