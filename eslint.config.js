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
  mustNotImport(['src/**/*.ts'], ['cli', 'report', 'batch', 'trial']),
  mustNotImport(['src/trial/**/*.ts'], ['cli', 'report', 'batch']),
  mustNotImport(['src/batch/**/*.ts'], ['cli', 'report']),
  mustNotImport(['src/report/**/*.ts'], ['cli']),
  mustNotImport(['src/guest/**/*.ts'], ['[a-z]+']),
  { files: ['src/cli/**/*.ts'], rules: { 'no-restricted-imports': 'off' } },
);
