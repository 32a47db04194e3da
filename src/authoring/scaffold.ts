// The task that `task new` writes: small enough to read at a glance, and sound as it stands.
import { RUNNERS } from '../ecosystems/runners.js';
import type { TaskDraft } from './write.js';

interface Example {
  file: string;
  /** The lines of that file before the faulty one, and after it. */
  around: [before: string[], after: string[]];
  faulty: string;
  fixed: string;
  others: Record<string, string>;
  hidden: Record<string, string>;
  scope: string[];
  tests: TaskDraft['settings']['tests'];
}

type Cases = Record<string, [title: string, slug: string]>;

const nodeTests = (cases: Cases): string =>
  [
    "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { slugify } from '../src/slug.js';\n",
    ...Object.entries(cases).map(
      ([name, [title, slug]]) => `test('${name}', () => {\n  assert.equal(slugify('${title}'), '${slug}');\n});\n`,
    ),
  ].join('\n');

const pythonTests = (cases: Cases): string =>
  'import unittest\n\nfrom slug import slugify\n\n\nclass SlugTest(unittest.TestCase):\n' +
  Object.entries(cases)
    .map(
      ([name, [title, slug]]) =>
        `    def test_${name.replaceAll(' ', '_')}(self):\n        self.assertEqual(slugify("${title}"), "${slug}")\n`,
    )
    .join('\n');

const PUBLIC_CASES: Cases = { 'joins words with a dash': ['Hello World', 'hello-world'] };
const HIDDEN_CASES: Cases = {
  'makes one dash of many spaces': ['Red   Green', 'red-green'],
  'drops spaces at both ends': ['  Blue ', 'blue'],
};

const EXAMPLES = {
  javascript: {
    file: 'src/slug.js',
    around: [['export function slugify(title) {'], ['}']],
    faulty: "  return title.toLowerCase().replaceAll(' ', '-');",
    fixed: "  return title.trim().toLowerCase().replace(/\\s+/g, '-');",
    others: {
      'package.json': '{\n  "type": "module",\n  "scripts": { "test": "node --test" }\n}\n',
      'test/slug.test.js': nodeTests(PUBLIC_CASES),
    },
    hidden: { 'hidden/spaces.test.js': nodeTests(HIDDEN_CASES) },
    scope: ['src/**', 'test/**'],
    tests: {
      format: RUNNERS.node.format,
      public: `${RUNNERS.node.command()} test/*.test.js`,
      hidden: `${RUNNERS.node.command()} hidden/*.test.js`,
    },
  },
  python: {
    file: 'slug.py',
    around: [['def slugify(title):'], []],
    faulty: '    return title.lower().replace(" ", "-")',
    fixed: '    return "-".join(title.lower().split())',
    others: { 'tests/__init__.py': '', 'tests/test_slug.py': pythonTests(PUBLIC_CASES) },
    hidden: { 'hidden/__init__.py': '', 'hidden/test_spaces.py': pythonTests(HIDDEN_CASES) },
    scope: ['slug.py', 'tests/**'],
    tests: {
      format: RUNNERS.unittest.format,
      public: 'python3 -m unittest discover -v -s tests -t . 2>"$TRIALBOX_REPORT"',
      hidden: 'python3 -m unittest discover -v -s hidden -t . 2>"$TRIALBOX_REPORT"',
    },
  },
} satisfies Record<string, Example>;

export type ScaffoldLanguage = keyof typeof EXAMPLES;

export const SETTING_COMMENTS = {
  classification: 'public | synthetic | internal | confidential',
  scope: 'Where changes belong.',
  publicNames: 'Names that must still be there afterwards.',
  targetTime: 'full efficiency points at or under this',
  tests: 'Shell commands. Each writes its report to the file $TRIALBOX_REPORT.',
};

export function scaffold(id: string, language: ScaffoldLanguage): TaskDraft {
  const { file, around, faulty, fixed, others, hidden, scope, tests }: Example = EXAMPLES[language];
  const [before, after] = around;
  const text = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join('');
  const filesOf = (files: Record<string, string>): { path: string; content: string }[] =>
    Object.entries(files).map(([path, content]) => ({ path, content }));
  const range = `1,${before.length + 1 + after.length}`;
  return {
    id,
    prompt:
      'Titles with stray spaces get broken links: `slugify` turns " My  Post" into "-my--post".\n\n' +
      'A slug should have one dash between words, and none at its start or end.',
    settings: { classification: 'internal', scope, publicNames: ['slugify'], targetTime: '2m', tests },
    comments: SETTING_COMMENTS,
    repo: filesOf({ [file]: text([...before, faulty, ...after]), ...others }),
    hiddenFiles: filesOf(hidden),
    solution: text([
      ...[`diff --git a/${file} b/${file}`, `--- a/${file}`, `+++ b/${file}`, `@@ -${range} +${range} @@`],
      ...[...before.map((line) => ` ${line}`), `-${faulty}`, `+${fixed}`, ...after.map((line) => ` ${line}`)],
    ]),
  };
}
