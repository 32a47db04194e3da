import { type Cases, type ExampleTask, HIDDEN_CASES, PUBLIC_CASES } from '../example.js';
import { RUNNERS } from './runners.js';

const nodeTests = (cases: Cases): string =>
  [
    "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { slugify } from '../src/slug.js';\n",
    ...Object.entries(cases).map(
      ([name, [title, slug]]) => `test('${name}', () => {\n  assert.equal(slugify('${title}'), '${slug}');\n});\n`,
    ),
  ].join('\n');

export const example: ExampleTask = {
  language: 'javascript',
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
};
