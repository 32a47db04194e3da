import { type Cases, type ExampleTask, HIDDEN_CASES, PUBLIC_CASES } from '../example.js';
import { RUNNERS } from './runners.js';

const pythonTests = (cases: Cases): string =>
  'import unittest\n\nfrom slug import slugify\n\n\nclass SlugTest(unittest.TestCase):\n' +
  Object.entries(cases)
    .map(
      ([name, [title, slug]]) =>
        `    def test_${name.replaceAll(' ', '_')}(self):\n        self.assertEqual(slugify("${title}"), "${slug}")\n`,
    )
    .join('\n');

export const example: ExampleTask = {
  language: 'python',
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
};
