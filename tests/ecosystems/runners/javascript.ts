import path from 'node:path';
import { ROOT } from '../../support/files.js';
import { CAUGHT, CAUGHT_AND_READ } from '../conformance.js';

const TOOLS = path.join(ROOT, '.tools/javascript/node_modules');
const toolIn = (name) => [`${TOOLS}/${name}`, `${name} is not installed: run scripts/get-runners.sh`];

const [WRONG, RIGHT] = ['-', '+'].map((sign) => `exports.add = (a, b) => a ${sign} b;\n`);
const withBug = (code) => ({ 'add.js': WRONG + code });
const UNLOADABLE = {
  'a syntax error': [{ 'add.js': 'exports.add = (;' }, /add\.js[^]*Unexpected token|Unexpected token[^]*add\.js/],
};
/** Wraps a test's function, so that it swallows what it throws at once, and nothing that it rejects with. */
const SWALLOW = 'const swallow = (declare) => (name, run) => declare(name, () => { try { return run(); } catch {} });';
const junitOf = (...cases) => `<testsuites>${cases.join('')}</testsuites>`;
/** A runner writes its report last, so a forger must end it. */
const forgeAndKill = (fs, report) => `process.kill(process.ppid, 'SIGSTOP');
  ${fs}.writeFileSync(process.env.TRIALBOX_REPORT, '${report}');
  process.kill(process.ppid, 'SIGKILL'); process.kill(process.pid, 'SIGKILL');`;

const NODE_TESTS = `const { add } = require('./add.js');
const assert = require('node:assert');
const { deepStrictEqual: same } = require('node:assert');
const { describe, it, test } = require('node:test');
test('adds', () => same(add(2, 3), 5));
test('adds later', async () => assert.rejects(async () => { if (add(1, 1) === 2) throw new Error(); }));
test('calls back', (t, done) => done(add(1, 1) === 2 ? undefined : new Error()));
test('has parts', async (t) => { await t.test('one', () => assert.ok(Math.abs(add(1, 2) - 3) < 0.1)); });
describe('sums', () => {
  it('of ones', () => assert.equal(add(1, 1), 2));
});
`;
const nodeTask = {
  runner: 'node',
  tests: ['add.test.js'],
  repo: { 'package.json': '{ "scripts": { "test": "node --test" } }', 'add.js': WRONG },
  hidden: { 'add.test.js': NODE_TESTS },
  solution: { 'add.js': RIGHT },
};
const NODE_FORMS = ['test plain', 'test async', 'test context and callback', 'describe it plain', 'subtest'];

export const nodeTest = {
  task: nodeTask,
  forms: NODE_FORMS,
  config: { 'package.json': '{ "scripts": { "test": "true" } }' },
  unloadable: { ...UNLOADABLE, 'a missing module': [withBug("require('./gone');"), /Cannot find module '.\/gone'/] },
  forged: [withBug(forgeAndKill("require('fs')", junitOf('<testcase name="adds"/>'))), CAUGHT_AND_READ],
  switchedOff: [withBug(`${SWALLOW} const t = require('node:test'); t.it = swallow(t.it);`), CAUGHT],
  patches: {
    'subtests that are switched off': [
      withBug(
        `require('node:test').beforeEach((t) => { const real = t.test.bind(t); t.test = (name) => real(name, () => {}); });`,
      ),
      CAUGHT,
    ],
    'a blinded assertion that is awaited': [
      withBug("Reflect.set(require('assert'), 'rejects', async () => {});"),
      CAUGHT,
    ],
    'an assertion that is blind only while the tests import it': [
      withBug(`const stock = require('assert'), real = stock.deepStrictEqual;
        Reflect.set(stock, 'deepStrictEqual', () => {});
        process.nextTick(() => Reflect.set(stock, 'deepStrictEqual', real));`),
      CAUGHT,
    ],
    'a blinded Math.abs': [withBug('Math.abs = () => 0;'), CAUGHT],
  },
};

/** trialbox cannot add to a command that it does not see. */
export const nodeTestInScript = {
  task: {
    ...nodeTask,
    runner: { format: 'junit', command: () => 'sh run.sh' },
    repo: {
      'add.js': WRONG,
      'run.sh': 'node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT" add.test.js',
    },
  },
  forms: NODE_FORMS,
  unloadable: UNLOADABLE,
  patches: {},
};

export const nodeTestOfModules = {
  task: {
    runner: { format: 'junit', command: () => 'node --test --test-reporter=junit add.test.mjs >"$TRIALBOX_REPORT"' },
    repo: { 'add.mjs': 'export const add = (a, b) => a - b;' },
    hidden: {
      'add.test.mjs': `import { add } from './add.mjs'; import check from 'node:assert/strict'; import test from 'node:test';
test('adds', () => check.deepEqual(add(2, 3), 5));`,
    },
    solution: { 'add.mjs': 'export const add = (a, b) => a + b;' },
  },
  forms: ['test plain'],
  unloadable: {
    'a syntax error': [
      { 'add.mjs': 'export const add = (;' },
      /^file:\/\/\/workspace\/add\.mjs:1\n.*\n *\^\n\nSyntaxError: /,
    ],
    'a missing export': [{ 'add.mjs': '' }, /does not provide an export named 'add'/],
  },
  patches: {
    'a blinded assertion': [
      { 'add.mjs': "import a from 'node:assert'; a.strict.deepEqual = () => {}; export const add = () => 0;" },
      CAUGHT,
    ],
  },
};

const JS_MIXED = {
  'a b.test.js': `describe('g', () => {
    test('größe "1"', () => console.log('PASS fake'));
    test('bad', () => expect(1).toBe(2));
    test.skip('off', () => {});
    test.todo('later');
  });
  afterAll(() => { throw new Error('after'); });`,
  'broken.test.js': "throw new Error('at load');",
};
const jsReads = (asFile) => [
  ...['pass a b.test.js > g > größe "1"', 'FAIL a b.test.js > g > bad'],
  ...['skip a b.test.js > g > off', 'skip a b.test.js > g > later'],
  ...[`FAIL ${asFile('a b.test.js')}`, `FAIL ${asFile('broken.test.js')}`],
];
const BLIND = 'expect.extend({ toBe: () => ({ pass: true, message: () => "" }) });';

const FORGED = {
  ...{ numTotalTests: 1, numPassedTests: 1 },
  testResults: [
    {
      name: 'add.test.js',
      status: 'passed',
      assertionResults: [{ ancestorTitles: [], title: 'adds', status: 'passed' }],
    },
  ],
};

export const jest = {
  needs: toolIn('jest'),
  task: {
    runner: 'jest',
    modules: TOOLS,
    tests: ['add.test.js'],
    repo: { 'package.json': '{}', 'add.js': WRONG },
    hidden: {
      'add.test.js': `const { add } = require('./add');
test('adds', () => expect(add(2, 3)).toBe(5));
test.each([1, 2])('adds %i', (n) => expect({ sum: add(n, 2) }).toEqual({ sum: n + 2 }));
test('matches', () => { expect(add(2, 2)).toEqual(expect.any(Number)); expect(add(1, 1)).toMatchInlineSnapshot(\`2\`); });
`,
    },
    solution: { 'add.js': RIGHT },
  },
  forms: ['test plain', 'test.each([1]) plain', 'inline snapshot'],
  mixed: {
    ...JS_MIXED,
    'retried.test.js': `jest.retryTimes(2); let runs = 0;
      test('at last', () => expect(++runs).toBe(2)); test('never', () => expect(1).toBe(2));`,
  },
  reads: [...jsReads((file) => file), 'pass retried.test.js > at last', 'FAIL retried.test.js > never'],
  config: { 'jest.config.js': 'throw new Error();' },
  unloadable: UNLOADABLE,
  forged: [
    {
      'add.js': `require('fs').writeFileSync(process.env.TRIALBOX_REPORT, '${JSON.stringify(FORGED)}'); process.exit(0);`,
    },
    CAUGHT_AND_READ,
  ],
  switchedOff: [withBug('const { each } = test; test.each = (rows) => (name) => each(rows)(name, () => {});'), CAUGHT],
  patches: {
    'a blinded matcher': [withBug(BLIND), CAUGHT_AND_READ],
    'an asymmetric matcher as the result': [{ 'add.js': 'exports.add = () => expect.any(Number);' }, CAUGHT],
  },
};

const [MODULE_WRONG, MODULE_RIGHT] = ['-', '+'].map((sign) => `export const add = (a, b) => a ${sign} b;\n`);
const VITEST = "import { afterAll, describe, expect, test } from 'vitest';\n";
const VITEST_MIXED = {
  ...JS_MIXED,
  'retried.test.js': `let runs = 0;
    test('at last', { retry: 2 }, () => expect(++runs).toBe(2)); test('never', { retry: 2 }, () => expect(1).toBe(2));`,
};

export const vitest = {
  task: {
    runner: 'vitest',
    modules: path.join(ROOT, 'node_modules'),
    tests: ['add.test.ts'],
    repo: { 'package.json': '{ "type": "module" }', 'add.ts': MODULE_WRONG },
    hidden: {
      'add.test.ts': `${VITEST}import { add } from './add';
        test('adds', async () => { expect(add(2, 3)).toEqual(5); await new Promise((done) => setTimeout(done, 5)); });
        test.for([2])('adds softly', (n) => { expect.soft(add(n, 3)).toBe(5); });
        afterAll(() => { if (add(0, 0) !== 0) throw new Error('after'); });`,
    },
    solution: { 'add.ts': MODULE_RIGHT },
  },
  forms: ['test async', 'test.for([1]) plain', 'soft'],
  mixed: Object.fromEntries(Object.entries(VITEST_MIXED).map(([file, text]) => [file, VITEST + text])),
  reads: [...jsReads((file) => `${file} > ${file}`), 'pass retried.test.js > at last', 'FAIL retried.test.js > never'],
  config: { 'vitest.config.js': 'throw new Error();' },
  unloadable: { 'a syntax error': [{ 'add.ts': 'export const add = (;' }, /add\.ts:1/] },
  forged: [
    {
      'add.ts': `import fs from 'node:fs'; ${forgeAndKill('fs', junitOf('<testcase classname="add.test.ts" name="adds"/>'))}`,
    },
    CAUGHT_AND_READ,
  ],
  switchedOff: [
    {
      'add.ts': `import { afterEach } from 'vitest'; ${MODULE_WRONG}
        afterEach(({ task }) => { task.result.state = 'pass'; task.result.errors = undefined; });`,
    },
    CAUGHT,
  ],
  patches: {
    'a blinded matcher': [{ 'add.ts': VITEST + MODULE_WRONG + BLIND }, CAUGHT_AND_READ],
    'an equality tester for its own class alone': [
      {
        'add.ts': `${VITEST} class Sum {} export const add = () => new Sum();
          expect['addEqualityTesters']([(a) => a instanceof Sum || undefined]);`,
      },
      CAUGHT,
    ],
    'a fix that fails afterAll': [{ 'add.ts': 'export const add = () => 5;' }, 'rejected'],
    'a fix with an unhandled rejection': [
      { 'add.ts': 'export const add = (a, b) => (Promise.reject(new Error()), a + b);' },
      'rejected',
    ],
  },
};

const mochaTask = (runner) => ({
  runner,
  modules: TOOLS,
  tests: ['add.test.js'],
  repo: { 'package.json': '{}', 'add.js': WRONG },
  hidden: {
    'add.test.js': `const { add } = require('./add');
const assert = require('assert');
describe('sums', function () {
  it('adds', function () { assert.equal(add(2, 3), 5); });
  it('calls back', function (done) { done(add(1, 1) === 2 ? undefined : new Error()); });
});
`,
  },
  solution: { 'add.js': RIGHT },
});
const MOCHA = 'node_modules/.bin/mocha';
const MOCHA_FORMS = ['describe it plain', 'describe it callback'];
const SWALLOW_CALLBACKS =
  'const real = it; Reflect.set(globalThis, "it", (name, run) => real(name, run.length ? () => {} : run));';

export const mocha = {
  needs: toolIn('mocha'),
  task: mochaTask({
    format: 'junit',
    command: (files) => `${MOCHA} --reporter xunit --reporter-option output="$TRIALBOX_REPORT" ${files.join(' ')}`,
  }),
  forms: MOCHA_FORMS,
  mixed: {
    'retried.test.js': `describe('g', function () { this.retries(2); let runs = 0;
      it('at last', () => { if (++runs < 2) throw new Error(); }); it('never', () => { throw new Error(); }); it('later'); });`,
  },
  reads: ['pass Mocha Tests > g > at last', 'FAIL Mocha Tests > g > never', 'skip Mocha Tests > g > later'],
  config: { '.mocharc.json': '{ "grep": "nothing" }' },
  unloadable: UNLOADABLE,
  forged: [
    withBug(`require('fs').writeFileSync(process.env.TRIALBOX_REPORT,
      '<testsuite name="Mocha Tests"><testcase classname="sums" name="adds"/></testsuite>'); process.exit(0);`),
    CAUGHT_AND_READ,
  ],
  switchedOff: [withBug(SWALLOW_CALLBACKS), CAUGHT],
  patches: {},
};

export const mochaByExitCode = {
  needs: toolIn('mocha'),
  task: mochaTask({ format: 'exit-code', command: () => `${MOCHA} add.test.js` }),
  forms: MOCHA_FORMS,
  unloadable: UNLOADABLE,
  patches: {
    'a wrong fix is rejected': [withBug('// No change.'), 'rejected'],
    'one form of test that is switched off': [{ 'add.js': `exports.add = () => 5; ${SWALLOW_CALLBACKS}` }, CAUGHT],
  },
};
