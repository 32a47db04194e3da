import { REPORT, type Runner, asPaths, line } from '../runner.js';

export const RUNNERS: Record<'pytest' | 'unittest', Runner> = {
  pytest: {
    format: 'junit',
    command: (files = []) =>
      line(`python3 -m pytest --continue-on-collection-errors --junitxml=${REPORT}`, asPaths(files)),
  },
  unittest: {
    format: 'unittest',
    command: (files = []) => line('python3 -m unittest -v', asPaths(files), `2>${REPORT}`),
  },
};
