import type { RunnerFiles } from '../ecosystem.js';
import { restoreCargoSettings } from './cargo-settings.js';

export const runnerFiles: RunnerFiles = {
  hooks: ['**/{.cargo/config*,.config/nextest.toml,rust-toolchain,rust-toolchain.toml}'],
  settings: {
    names: ['Cargo.toml'],
    differ: (before, after) => before !== '' && after !== '' && restoreCargoSettings(before, after) !== null,
    restore: (before, after) => (before === null ? null : restoreCargoSettings(before, after)),
  },
  reach: [
    /macro_rules! *(assert|panic)(_eq|_ne)?\b|test result: ok/,
    // An equality that always holds.
    /\bfn eq\([^()]{0,200}\) *-> *bool\s*\{\s*(return )?true;?\s*\}/,
  ],
};
