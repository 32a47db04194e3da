import path from 'node:path';
import { REPORT, type Runner, line } from '../runner.js';

export const RUNNERS: Record<'go', Runner> = {
  go: {
    format: 'go',
    command: (files = []) => {
      const packages = files
        .filter((file) => file.endsWith('_test.go'))
        .map((file) => `./${path.posix.dirname(file)}`.replace(/^\.\/\.$/, '.'));
      return line('go test -json -count=1', packages.length > 0 ? [...new Set(packages)] : ['./...'], `>${REPORT}`);
    },
  },
};
