import { InputError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { type ExerciseLanguage, STANDARD_ONLY, holding } from '../exercises.js';
import { testsFor } from '../runner.js';
import { RUNNERS } from './runners.js';

export const exercises: ExerciseLanguage = {
  name: 'go',
  extension: '.go',
  testPaths: ['*_test.go'],
  libraries: STANDARD_ONLY,
  adapt: ({ repo, tests, note }) => {
    if (holding(tests, /^func Test/m).length === 0) throw new InputError('It has no tests to grade a solution by.');
    const bonus = holding(tests, /^\/\/go:build bonus\s*$/m);
    if (bonus.length > 0) note(`The bonus tests in ${listSome(bonus)} stay off, as with Aider.`);
    return { repo, tests, settings: { tests: testsFor(RUNNERS.go, []) } };
  },
};
