// What kind of file a name stands for, in any language.
import { ECOSYSTEMS } from './ecosystems.js';

/** A document. Other `.txt` files may be data or settings, such as `requirements.txt`. */
export const isProse = (file: string): boolean =>
  /\.(mdx?|markdown|rst|adoc)$|(^|\/)(readme|change(s|log)|history|news|authors|licen[cs]e)(\.txt)?$/i.test(file);

/** As opposed to the data and documents that lie beside tests. */
export function isCode(file: string): boolean {
  const extension = /\.(\w+)$/.exec(file)?.[1]?.toLowerCase() ?? '';
  return ECOSYSTEMS.some(({ extensions }) => extensions.includes(extension));
}

export const isLockFile = (file: string): boolean => /(\.lock|-lock\.(json|yaml)|(^|\/)go\.sum)$/.test(file);

export const usesHashComments = (file: string): boolean =>
  /\.(pyi?|rb|sh|bash|bats|pl|r|exs?|ya?ml|toml|cfg|ini)$|(^|\/)\.?[^./]+$/i.test(file);

/** The default of `tests.paths`. Tasks' digests cover it, so it cannot change. */
export const DEFAULT_TEST_PATHS = [
  '**/{test,tests,__tests__}/**',
  '**/*.{test,spec}.*',
  '**/{test_*.py,*_test.py,tests.py,*_test.go,*_spec.rb,test.js,test.mjs,test.cjs}',
];

/** What a task calls tests, and what tests keep beside the code. */
export const TEST_PATHS: readonly string[] = [
  ...DEFAULT_TEST_PATHS,
  '**/{__snapshots__,__fixtures__,__mocks__,testdata}/**',
  '**/{conftest.py,*.test-d.ts,*_test.{js,mjs,ts}}',
];

export const isTestHelper = (file: string): boolean => /__init__|conftest|helper|util|support/i.test(file);

/** Where the projects of public suites keep their tests. */
export const IMPORTED_TEST_PATHS = [
  'test',
  'tests',
  'testing',
  '**/tests',
  '**/__tests__',
  '**/*.{test,spec}.*',
  '**/{test_*.py,*_test.py,*_test.go}',
];
