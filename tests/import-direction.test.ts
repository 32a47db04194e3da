import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';
import { LAYERS } from '../scripts/import-direction.mjs';
import { ROOT } from './support/files.js';

// The project's own config. Types are left out, since these files do not exist.
const eslint = new ESLint({
  cwd: ROOT,
  overrideConfig: tseslint.configs.disableTypeChecked,
  ruleFilter: ({ ruleId }) => ruleId.startsWith('trialbox/'),
});

async function refusals(file, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath: path.join(ROOT, 'src', file) });
  expect(messages.filter(({ fatal }) => fatal)).toEqual([]);
  return messages.length;
}

test('every folder of src has a layer', () => {
  const names = readdirSync(path.join(ROOT, 'src')).map((name) => path.parse(name).name);
  expect(LAYERS.flat().sort()).toEqual(names.sort());
});

test('of any two folders, at most one may import the other', async () => {
  const folders = LAYERS.flat();
  for (const [at, folder] of folders.entries()) {
    const earlier = folders.slice(0, at).map((other) => `import '../${other}/a.js';`);
    expect(await refusals(`${folder}/a.ts`, earlier.join('\n')), folder).toBe(at);
  }
});

test.each([
  "import { a } from '../batch/a.js';",
  "import type { A } from '../batch/a.js';",
  "export { a } from '../batch/a.js';",
  "export * from '../batch/a.js';",
  "await import('../batch/a.js');",
  'await import(`../batch/${name}.js`);',
  "type A = import('../batch/a.js').A;",
  "import '../../src/batch/a.js';",
  "import './scenario/../../batch/a.js';",
  "import '../index.js';",
  "import '../unheard-of/a.js';",
])('a trial may not %s', async (code) => expect(await refusals('trial/a.ts', code)).toBe(1));

test.each([
  ['guest/a.ts', '../common/text.js', 1],
  ['viewer/app/a.tsx', '../../cli/output.js', 1],
  ['guest/a.ts', './protocol.js', 0],
  ['batch/a.ts', '../trial/trial.js', 0],
  ['grading/reports/a.ts', './report/a.js', 0],
  ['library.ts', './batch/run.js', 0],
])('%s, importing %s, is refused %i times', async (file, specifier, count) => {
  expect(await refusals(file, `import '${specifier}';`)).toBe(count);
});

test.each([
  "const a = file.endsWith('.py');",
  'const a = /\\.(go|rs)$/.test(file);',
  'const a = /\\bcargo test\\b/;',
  'const a = `${dir}/node_modules`;',
  "const a = { JAVA_HOME: '' };",
  "import '../ecosystems/python/hosts.js';",
])('only an ecosystem may have %s', async (code) => {
  expect(await refusals('task/a.ts', code)).toBe(1);
  expect(await refusals('ecosystems/a.ts', code)).toBe(0);
});

test('an error may name a language', async () => {
  expect(await refusals('task/a.ts', "throw new InputError('Give one such as golang:1.24.');")).toBe(0);
});
