import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    // It needs a real model, which takes minutes on a CPU.
    exclude: process.env.TRIALBOX_TEST_LLAMA ? [] : ['tests/opt-in/**'],
    globalSetup: ['tests/support/global-setup.ts'],
    reporters: ['default', './tests/support/skip-reporter.ts'],
    // These only end a hang. A busy machine can take several times as long as an idle one.
    testTimeout: 600_000,
    hookTimeout: 1_200_000,
    maxWorkers: 2,
    env: {
      // Libraries behave differently under CI, so tests always run as if they were there.
      CI: 'true',
      // Only a daemon that was named on purpose is ever used.
      DOCKER_HOST: process.env.DOCKER_HOST || 'unix:///nonexistent/docker.sock',
      CONTAINER_HOST: process.env.CONTAINER_HOST || 'unix:///nonexistent/podman.sock',
    },
  },
});
