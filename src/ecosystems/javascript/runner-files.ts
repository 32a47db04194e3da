import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import type { RunnerFiles } from '../ecosystem.js';

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'babel'];
const packageSchema = z.looseObject({ scripts: z.record(z.string(), z.unknown()).catch({}) }).catch({ scripts: {} });

function packageSettingsDiffer(before: string, after: string, commands: string): boolean {
  const read = (text: string): z.output<typeof packageSchema> => packageSchema.parse(parseJson(text.trim()));
  const [old, now] = [read(before), read(after)];
  if (RUNNER_KEYS.some((key) => !isDeepStrictEqual(old[key], now[key]))) return true;

  const runsScripts = /\b(npm|pnpm|yarn|bun)\b|\s--run\b/.test(commands);
  const named = new Set(runsScripts ? commands.split(/[\s;&|()='"]+/) : []);
  const isCheck = (script: string): boolean => script in old.scripts && /^(test|lint|check)(:|$)/.test(script);
  // A new script matters only if the task's commands would come to run it.
  const matters = (script: string): boolean => {
    const hooked = script.replace(/^(pre|post)/, '');
    return isCheck(script) || isCheck(hooked) || named.has(script) || named.has(hooked);
  };
  return Object.keys({ ...old.scripts, ...now.scripts }).some(
    (script) => matters(script) && !isDeepStrictEqual(old.scripts[script], now.scripts[script]),
  );
}

function restorePackageSettings(before: string | null, after: string): string | null {
  const read = (text: string): Record<string, unknown> | undefined =>
    z.looseObject({}).safeParse(parseJson(text.trim())).data;
  const [old, now] = [read(before ?? '{}'), read(after)];
  if (old === undefined || now === undefined) return null;
  const restored = Object.fromEntries(['scripts', ...RUNNER_KEYS].map((key) => [key, old[key]]));
  try {
    return `${JSON.stringify({ ...now, ...restored }, null, 2)}\n`;
  } catch {
    // Nested too deep to print.
    return null;
  }
}

export const runnerFiles: RunnerFiles = {
  hooks: [
    '**/{jest,vitest,vite,babel,ava,karma}.{config,conf,setup,workspace}.*',
    '**/{.mocharc*,.babelrc*,.npmrc,.yarnrc*,.pnpmfile.cjs,node.config.json}',
    '**/{jest,vitest}.*.{config,setup}.*',
    '**/{jest-preset,jest-setup,vitest-setup,setup-jest,setupTests,setup-tests,test-setup,vitest.projects}.*',
    '**/{__mocks__,.swcrc}',
    '**/node_modules',
  ],
  settings: { names: ['package.json'], differ: packageSettingsDiffer, restore: restorePackageSettings },
  reach: [
    /NODE_TEST_CONTEXT|test-reporter|syncBuiltinESMExports/,
    /\bassert(\.\w+|\[[^\]\n]{1,40}\]){1,3} *=(?!=)/,
    /\bassert(\/strict)?['"]\)(\.\w+){1,3} *=(?!=)|(Object\.assign|defineProperty)\( *assert\b/,
    /\bexpect\.(extend|addEqualityTesters)\(|\bglobal(This)?\.(expect|test|it|describe) *=(?!=)|jest-(circus|matchers)|__vitest_/,
    /\bjest\.retryTimes\(/,
  ],
};
