import { edited } from '../../repo/task-file.js';
import { type ExerciseLanguage, STANDARD_ONLY, holding, namesOf } from '../exercises.js';
import { testsFor } from '../runner.js';
import { PIP_HOSTS } from './hosts.js';
import { RUNNERS } from './runners.js';

export const exercises: ExerciseLanguage = {
  name: 'python',
  extension: '.py',
  testPaths: ['*_test.py', 'test_*.py'],
  libraries: STANDARD_ONLY,
  adapt: ({ repo, tests }) => {
    const files = namesOf(tests, /_test\.py$/);
    const switchedOn = tests.map((file) =>
      edited(file, (text) => text.replace(/^[ \t]*@(?:unittest|pytest\.mark)\.skip(?:\(.*\))?\r?\n/gm, '')),
    );
    // Tests that need no pytest need no setup either.
    if (holding(tests, /^(import|from) pytest\b/m).length === 0)
      return { repo, tests: switchedOn, settings: { tests: testsFor(RUNNERS.unittest, files) } };
    const setup = {
      commands: ['python3 -m venv "$TRIALBOX_DEPS"', 'pip install pytest'],
      allow: PIP_HOSTS,
      inputs: ['requirements.txt'],
    };
    return { repo, tests: switchedOn, settings: { setup, tests: testsFor(RUNNERS.pytest, files) } };
  },
};
