import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';
import { importDirection } from './scripts/import-direction.mjs';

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
    plugins: { trialbox: { rules: { 'import-direction': importDirection } } },
    rules: {
      'trialbox/import-direction': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
    },
  },
  // Each is annotated as an `Inspection`. The rule does not see that through its list of scenarios.
  { files: ['src/audit/inspections/*.ts'], rules: { '@typescript-eslint/explicit-module-boundary-types': 'off' } },
);
