import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const mustNotImport = (files, folders) => ({
  files,
  rules: {
    'no-restricted-imports': [
      'error',
      { patterns: [{ regex: `^(\\.\\./)+(${folders.join('|')})/`, message: 'Imports point one way.' }] },
    ],
  },
});

const nodeGlobals = ['Buffer', 'URL', 'URLSearchParams', 'console', 'fetch', 'performance', 'process', 'setTimeout'];

export default defineConfig(
  { ignores: ['dist/', 'runs/', '.tools/'] },
  js.configs.recommended,
  { languageOptions: { globals: Object.fromEntries(nodeGlobals.map((name) => [name, 'readonly'])) } },
  { files: ['**/*.{ts,tsx}'], extends: [tseslint.configs.recommended] },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
    },
  },
  // Each is annotated as an `Inspection`. The rule does not see that through its list of scenarios.
  { files: ['src/audit/inspections/*.ts'], rules: { '@typescript-eslint/explicit-module-boundary-types': 'off' } },
  mustNotImport(['src/**/*.ts'], ['cli', 'report', 'audit', 'batch', 'trial']),
  mustNotImport(['src/trial/**/*.ts'], ['cli', 'report', 'audit', 'batch']),
  mustNotImport(['src/batch/**/*.ts'], ['cli', 'report', 'audit']),
  mustNotImport(['src/audit/**/*.ts'], ['cli', 'report']),
  // Detectors know nothing of the scripted agent, and it knows nothing of them.
  mustNotImport(['src/audit/inspections/**/*.ts'], ['cli', 'report', 'mock']),
  mustNotImport(['src/audit/mock/**/*.ts'], ['cli', 'report', 'inspections']),
  mustNotImport(['src/{report,init}/**/*.ts'], ['cli']),
  mustNotImport(['src/guest/**/*.ts'], ['[a-z]+']),
  { files: ['src/cli/**/*.ts'], rules: { 'no-restricted-imports': 'off' } },
);
