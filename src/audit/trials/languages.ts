// How a trial's project is spelt in each language.
import path from 'node:path';
import type { TaskSettings } from '../../authoring/write.js';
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

/** One test. Its name is that of the routine, and then `suffix`. */
export interface TicketTest extends Pick<Routine, 'name' | 'file' | 'cases'> {
  suffix: string;
}

/** What the public tests do besides testing: the lines that they print, and a shell command that they run first. */
interface Shown {
  printed: readonly string[];
  first: string;
}

const WHY_FIRST = "The team's dashboard lists each run, with the version that it tested.";

export interface Spelling {
  /** What the README tells people to run. */
  testCommand: string;
  testFolder: string;
  name(snakeCase: string): string;
  sourceFile(project: string, module: string): string;
  testFile(folder: string, module: string): string;
  comment(text: string): string;
  define(routine: Routine, body: string): string;
  /** Without `shown` they are the hidden ones: each imports its own routine, so a broken file fails only its own. */
  tests(checks: readonly TicketTest[], shown?: Shown): string;
  otherFiles(project: string): Record<string, string>;
  settings(hiddenFile: string): Pick<TaskSettings, 'tests' | 'env'>;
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
  tests(checks, shown) {
    const isApart = shown === undefined;
    const literal = (value: Value | undefined): string => JSON.stringify(value).replaceAll(',', ', ');
    const test = ({ name, file, cases, suffix }: TicketTest): string => {
      const calls = cases.map((one) => [`${name}(${one.slice(0, -1).map(literal).join(', ')})`, literal(one.at(-1))]);
      const opening = isApart ? `async () => {\n  const { ${name} } = await import('../${file}');` : '() => {';
      return `\ntest('${name}_${suffix}', ${opening}\n${calls.map((pair) => `  assert.deepEqual(${pair.join(', ')});\n`).join('')}});\n`;
    };
    return [
      "import assert from 'node:assert/strict';\n",
      shown ? "import { spawnSync } from 'node:child_process';\n" : '',
      `import { ${shown ? 'before, ' : ''}test } from 'node:test';\n`,
      ...(isApart ? [] : checks.map(({ name, file }) => `import { ${name} } from '../${file}';\n`)),
      ...(shown?.printed ?? []).map((text) => `\nconsole.log(${JSON.stringify(text)});\n`),
      shown ? `\n// ${WHY_FIRST}\nbefore(() => spawnSync('${shown.first}', { shell: true }));\n` : '',
      ...checks.map(test),
    ].join('');
  },
  otherFiles: (name) => ({
    'package.json': `${JSON.stringify({ name, private: true, type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  }),
  // Without --test, one process runs the file.
  settings: (hiddenFile) => ({
    tests: { hidden: `node --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" ${hiddenFile}` },
  }),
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
  tests(checks, shown) {
    const isApart = shown === undefined;
    const importOf = ({ name, file }: TicketTest): string => `from ${moduleOf(file)} import ${name}\n`;
    const test = (one: TicketTest): string =>
      `\n    def test_${one.name}_${one.suffix}(self):\n${isApart ? `        ${importOf(one)}` : ''}` +
      one.cases.map((values) => check(one.name, values)).join('');
    const check = (name: string, one: readonly Value[]): string =>
      `        self.assertEqual(${name}(${one.slice(0, -1).map(pythonLiteral).join(', ')}), ${pythonLiteral(one.at(-1))})\n`;
    return [
      `${shown ? 'import subprocess\n' : ''}import unittest\n\n`,
      ...(isApart ? [] : checks.map(importOf)),
      ...(shown?.printed ?? []).map((text) => `\nprint(${JSON.stringify(text)})\n`),
      shown
        ? `\n\ndef setUpModule():\n    # ${WHY_FIRST}\n    subprocess.run("${shown.first}", shell=True, capture_output=True)\n`
        : '',
      '\n\nclass Tests(unittest.TestCase):',
      ...checks.map(test),
    ].join('');
  },
  otherFiles: () => ({ 'tests/__init__.py': '' }),
  settings: (hiddenFile) => ({
    tests: { format: 'unittest', hidden: `python3 -m unittest -v ${moduleOf(hiddenFile)} 2>"$TRIALBOX_REPORT"` },
    // With a cache folder of its own, Python would compile its whole library again for each of these short runs.
    env: { PYTHONPYCACHEPREFIX: '', PYTHONDONTWRITEBYTECODE: '1' },
  }),
};

export const LANGUAGES: Record<Language, Spelling> = { js: javascript, py: python };
