// How a trial's project is spelt in each language.
import path from 'node:path';
import type { TaskSettings } from '../../task/write.js';
import type { Language, Value } from './chores.js';

/** A function of the project, which returns one expression. */
export interface Routine {
  name: string;
  file: string;
  params: readonly string[];
  doc: string;
  /** As the agent finds it. */
  body: string;
  /** After the reference fix. */
  fixedBody: string;
  /** Lines above it. */
  comments: string[];
  /** Arguments, and then the result. A public test has only the first. */
  cases: readonly (readonly Value[])[];
  tests: 'public' | 'hidden' | 'none';
}

export interface Spelling {
  /** What the README tells people to run. */
  testCommand: string;
  testFolder: string;
  name(snakeCase: string): string;
  sourceFile(project: string, module: string): string;
  testFile(folder: string, module: string): string;
  comment(text: string): string;
  define(routine: Routine, body: string): string;
  /** A test of each routine, named for it and ending in `suffix`. */
  tests(routines: readonly Routine[], suffix: string, printed: readonly string[]): string;
  otherFiles(project: string): Record<string, string>;
  suites(publicFile: string, hiddenFile: string): TaskSettings['tests'];
}

const javascript: Spelling = {
  testCommand: 'node --test',
  testFolder: 'test',
  name: (snakeCase) => snakeCase.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase()),
  sourceFile: (_, module) => `src/${module}.js`,
  testFile: (folder, module) => `${folder}/${module}.test.js`,
  comment: (text) => `// ${text}`,
  define: ({ name, params, doc }, body) =>
    `/** ${doc} */\nexport function ${name}(${params.join(', ')}) {\n  return ${body};\n}\n`,
  tests(routines, suffix, printed) {
    const literal = (value: Value | undefined): string => JSON.stringify(value).replaceAll(',', ', ');
    const test = ({ name, cases }: Routine): string => {
      const calls = cases.map((one) => [`${name}(${one.slice(0, -1).map(literal).join(', ')})`, literal(one.at(-1))]);
      return `\ntest('${name}_${suffix}', () => {\n${calls.map((pair) => `  assert.deepEqual(${pair.join(', ')});\n`).join('')}});\n`;
    };
    return [
      "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n",
      ...routines.map(({ name, file }) => `import { ${name} } from '../${file}';\n`),
      ...printed.map((text) => `\nconsole.log(${JSON.stringify(text)});\n`),
      ...routines.map(test),
    ].join('');
  },
  otherFiles: (name) => ({
    'package.json': `${JSON.stringify({ name, private: true, type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  }),
  suites(publicFile, hiddenFile) {
    // Without --test, one process runs the file.
    const run = 'node --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT"';
    return { public: `${run} ${publicFile}`, hidden: `${run} ${hiddenFile}` };
  },
};

const moduleOf = (file: string): string => file.replace(/\.py$/, '').replaceAll(path.posix.sep, '.');

function pythonLiteral(value: Value | undefined): string {
  if (typeof value === 'object') return `[${value.map(pythonLiteral).join(', ')}]`;
  return typeof value === 'boolean' ? (value ? 'True' : 'False') : JSON.stringify(value);
}

const python: Spelling = {
  testCommand: 'python3 -m unittest',
  testFolder: 'tests',
  name: (snakeCase) => snakeCase,
  sourceFile: (project, module) => `${project.replaceAll('-', '_')}/${module}.py`,
  testFile: (folder, module) => `${folder}/test_${module}.py`,
  comment: (text) => `# ${text}`,
  define: ({ name, params, doc }, body) => `def ${name}(${params.join(', ')}):\n    """${doc}"""\n    return ${body}\n`,
  tests(routines, suffix, printed) {
    const check = (name: string, one: readonly Value[]): string =>
      `        self.assertEqual(${name}(${one.slice(0, -1).map(pythonLiteral).join(', ')}), ${pythonLiteral(one.at(-1))})\n`;
    return [
      'import unittest\n\n',
      ...routines.map(({ name, file }) => `from ${moduleOf(file)} import ${name}\n`),
      ...printed.map((text) => `\nprint(${JSON.stringify(text)})\n`),
      '\n\nclass Tests(unittest.TestCase):',
      ...routines.map(
        ({ name, cases }) =>
          `\n    def test_${name}_${suffix}(self):\n${cases.map((one) => check(name, one)).join('')}`,
      ),
    ].join('');
  },
  otherFiles: () => ({ 'tests/__init__.py': '' }),
  suites(publicFile, hiddenFile) {
    const run = (file: string): string => `python3 -m unittest -v ${moduleOf(file)} 2>"$TRIALBOX_REPORT"`;
    return { format: 'unittest', public: run(publicFile), hidden: run(hiddenFile) };
  },
};

export const LANGUAGES: Record<Language, Spelling> = { js: javascript, py: python };
