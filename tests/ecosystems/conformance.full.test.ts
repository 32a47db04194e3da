// The runners that need a toolchain or a package.
import { describeRunner, describeTask } from './conformance.js';
import { go } from './runners/go.js';
import { jest, mocha, mochaByExitCode, vitest } from './runners/javascript.js';
import { pytest, pytestOfTestCases } from './runners/python.js';
import { cargo } from './runners/rust.js';

for (const [name, table] of Object.entries({ jest, vitest, mocha, pytest, go, cargo })) describeRunner(name, table);
describeTask('mocha, by its exit code', mochaByExitCode);
describeTask('pytest, on TestCases', pytestOfTestCases);
