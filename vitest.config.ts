import { defineConfig } from 'vitest/config';

const named = (...tiers) => tiers.map((tier) => `tests/**/*.${tier}.test.ts`);

/** A file's name gives its tier. One that is named for `engines` runs in two, with other engines in each. */
const tier = (name, test) => ({
  extends: true,
  test: { name, provide: { tier: name }, globalSetup: ['tests/support/global-setup.ts'], ...test },
});

export default defineConfig({
  test: {
    projects: [
      tier('unit', {
        include: ['tests/**/*.test.ts'],
        exclude: [...named('sandbox', 'engines', 'full'), 'tests/opt-in/**'],
        globalSetup: [],
        isolate: false,
        setupFiles: ['tests/support/fresh-state.ts', 'tests/support/no-processes.ts'],
      }),
      tier('sandbox', { include: named('sandbox', 'engines') }),
      tier('full', { include: named('engines', 'full') }),
      tier('opt-in', { include: ['tests/opt-in/**/*.test.ts'] }),
    ],
    reporters: ['default', './tests/support/skip-reporter.ts'],
    // These only end a hang. A busy machine can take several times as long as an idle one.
    testTimeout: 600_000,
    hookTimeout: 1_200_000,
    // Many tests wait for a timeout, so two cores keep three busy.
    maxWorkers: 3,
    env: {
      // Libraries behave differently under CI, so tests always run as if they were there.
      CI: 'true',
      // Only a daemon that was named on purpose is ever used.
      DOCKER_HOST: process.env.DOCKER_HOST || 'unix:///nonexistent/docker.sock',
      CONTAINER_HOST: process.env.CONTAINER_HOST || 'unix:///nonexistent/podman.sock',
    },
  },
});
