import { z } from 'zod';
import { InputError } from '../../common/errors.js';
import { parseJson } from '../../common/text.js';
import { edited, withFiles } from '../../repo/task-file.js';
import { type ExerciseLanguage, holding, namesOf, textOf } from '../exercises.js';
import { testsFor } from '../runner.js';
import { NPM_HOSTS } from './hosts.js';
import { RUNNERS } from './runners.js';

const versions = z.record(z.string(), z.string()).optional();
const manifestSchema = z.looseObject({ dependencies: versions, devDependencies: versions });

export const exercises: ExerciseLanguage = {
  name: 'javascript',
  extension: '.js',
  testPaths: ['*.{spec,test}.js'],
  libraries: 'Add no packages. Jest is installed, for tests of your own.',
  ignored: 'node_modules/\n',
  adapt: ({ repo, tests, note }) => {
    const manifest = manifestSchema.safeParse(parseJson(textOf(repo, 'package.json') ?? '')).data;
    if (!manifest) throw new InputError('package.json is missing or not valid.', 'It must list Jest.');
    // Without its name, it is the same for all exercises, and they share one setup.
    const shared = {
      private: true,
      ...Object.fromEntries(Object.entries(manifest).filter(([key]) => /^(type|jest|babel|dependencies)$/.test(key))),
      scripts: { test: 'jest' },
      devDependencies: Object.fromEntries(
        Object.entries(manifest.devDependencies ?? {}).filter(([name]) => !/eslint|^@types\//.test(name)),
      ),
    };
    if (holding(tests, /\b(test|it|describe)\.skip\(/).length > 0)
      note('An optional test is switched on too, which Aider leaves off.');
    const switchOn = (text: string): string =>
      text.replace(/(?<![\w$.])(?:x(test|it|describe)|(test|it|describe)\.skip)(?=\s*\(|\.each\b)/g, '$1$2');
    return {
      repo: withFiles(repo, [{ path: 'package.json', content: `${JSON.stringify(shared, null, 2)}\n` }]).filter(
        (file) => !/^\.?eslint/.test(file.path),
      ),
      tests: tests.map((file) => edited(file, switchOn)),
      settings: {
        setup: {
          commands: ['npm install --ignore-scripts --no-package-lock --no-audit --no-fund'],
          allow: NPM_HOSTS,
          inputs: ['package.json'],
        },
        tests: testsFor(RUNNERS.jest, namesOf(tests, /\.(spec|test)\.js$/)),
      },
    };
  },
};
