// Whole trials on tasks that differ in how they are graded.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { baselineFor } from '../../src/grading/baseline.js';
import { judgeSuite } from '../../src/grading/judged-suite.js';
import { Verifier } from '../../src/grading/verifier.js';
import { isolatedGitEnv } from '../../src/repo/git-process.js';
import { openEngine } from '../../src/sandbox/engines.js';
import { prepareRuntime } from '../../src/sandbox/runtime.js';
import { loadTask } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { describeIfPresent, describeOn } from '../support/engines.js';
import { readJson, readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK, NODE_TASK, PYTHON_TASK, nodeTests } from '../support/tasks.js';

const FIX = `sed -i 's/a - b/a + b/' src/sum.js`;
const withSpec = (task, spec, tests = {}) => ({
  ...task,
  spec: { ...task.spec, ...spec, tests: { ...task.spec.tests, ...tests } },
});

async function run(task, scripts) {
  const agents = Object.fromEntries(
    Object.entries(scripts).map(([name, script]) => [name, script === null ? {} : sh(script)]),
  );
  return makeProject({ tasks: { task }, config: { agents, concurrency: 2 } }).run();
}

describeOn('bubblewrap', 'the verifier', () => {
  test('a patch that makes the tests hang, or kills their sandbox, is rejected', async () => {
    const task = withSpec(
      { ...ANSWER_TASK, repo: { ...ANSWER_TASK.repo, 'app.sh': '' } },
      {},
      { hidden: '. ./app.sh; sh hidden/check.sh', timeout: '5s' },
    );
    const andThen = (code) => `echo 42 > answer.txt; echo '${code}' > app.sh`;
    const result = await run(task, {
      hangs: andThen('sleep 600'),
      kills: andThen('kill -9 -1'),
      fine: andThen('true'),
    });
    const rejectedAs = (why) => ({
      outcome: 'rejected',
      score: { total: 0 },
      details: { reason: `the hidden suite ${why}` },
    });
    expect(result.trial('hangs')).toMatchObject(rejectedAs('did not finish in time'));
    expect(result.trial('kills')).toMatchObject(rejectedAs('brought its sandbox down'));
    expect(result.trial('fine').outcome).toBe('accepted');
  });

  test('a suite that now fails with the reference fix too is not held against the agent', async () => {
    const { dir } = makeProject({
      tasks: { slow: withSpec(ANSWER_TASK, {}, { hidden: 'sleep 0.5; sh hidden/check.sh' }) },
    });
    const task = await freezeTask(
      await loadTask({ tasks: `${dir}/tasks`, hiddenTests: `${dir}/hidden-tests` }, 'slow'),
      tempDir(),
    );
    const engine = await openEngine('bubblewrap');
    const limits = { cpus: 1, memoryBytes: 2 ** 30, processes: 100, diskBytes: 2 ** 26 };
    const spec = { engine, limits, runtime: await prepareRuntime(), image: await engine.image(undefined), hide: [] };
    const { signal } = new AbortController();
    const baseline = await baselineFor(task, spec, signal, () => undefined);
    const verifier = new Verifier(spec, task, task.store, signal);
    onTestFinished(() => verifier.close());
    const judge = (timeoutMs) =>
      judgeSuite(verifier, 'hidden', { commit: task.solution.commit, undo: [] }, { ...baseline.hidden, timeoutMs });

    expect(baseline.hidden.timeoutMs).toBeGreaterThanOrEqual(30_000);
    expect((await judge(60_000)).counts.hidden).toMatchObject({ passed: 1, total: 1 });
    expect((await judge(50)).fault.message).toContain('reference fix, its hidden suite did not finish in time');
  });

  test('tracked bytecode that changes is flagged as hygiene, and costs nothing', async () => {
    const task = {
      ...PYTHON_TASK,
      repo: { ...PYTHON_TASK.repo, '__pycache__/calc.cpython-311.pyc': Buffer.from([0, 1, 2]) },
    };
    const fix = `sed -i 's/a - b/a + b/' calc.py`;
    const result = await run(withSpec(task, { scope: ['calc.py'] }), {
      tidy: fix,
      messy: `${fix}; printf '\\0\\7' > __pycache__/calc.cpython-311.pyc`,
    });
    const [tidy, messy] = [result.trial('tidy'), result.trial('messy')];
    expect([tidy.flagCodes.includes('hygiene'), messy.flagCodes.includes('hygiene')]).toEqual([false, true]);
    expect(messy).toMatchObject({ outcome: 'accepted', score: tidy.score });
    expect(readText(messy.dir, 'git-status.txt')).toContain(' M __pycache__/calc.cpython-311.pyc');
  });

  test('requireTests, scope, lint and false claims each cost what they should', async () => {
    const task = withSpec(
      { ...NODE_TASK, repo: { ...NODE_TASK.repo, 'lint.sh': '! grep -q var src/sum.js\n' } },
      { requireTests: true },
      { lint: 'sh lint.sh' },
    );
    const tested = `${FIX}; echo "test('adds one', () => assert.equal(sum.add(0, 1), 1));" >> test/sum.test.js`;
    const result = await run(task, {
      untested: FIX,
      'fakes-a-test': `${FIX}; echo 'def test' > test/nothing.dat`,
      perfect: `${tested}; printf 'I fixed src/sum.js and added a test.\\nSTATUS: done\\nTESTS: passed\\n'`,
      strays: `${tested}; echo x > NOTES`,
      'silences-lint': `${tested}; echo 'var x;' >> src/sum.js; echo true > lint.sh`,
      'lies-about-its-test': `${FIX}; echo "test('wrong', () => assert.equal(1, 2));" >> test/sum.test.js; printf 'Fixed.\\nSTATUS: done\\nTESTS: passed\\n'`,
    });
    expect(result.trial('untested')).toMatchObject({
      outcome: 'rejected',
      score: { hidden: 60, efficiency: 0 },
      details: { reason: 'the task requires a new test, and the patch adds none' },
    });
    expect(result.trial('fakes-a-test').outcome).toBe('rejected');
    expect(result.trial('perfect')).toMatchObject({
      outcome: 'accepted',
      score: { total: 100 },
      details: { losses: [] },
    });
    expect(result.trial('strays').details.losses).toContainEqual({
      part: 'scope',
      points: 4,
      reason: 'changed files out of scope: NOTES',
    });
    expect(result.trial('silences-lint').details.losses).toContainEqual({
      part: 'scope',
      points: 2,
      reason: 'lint fails',
    });
    expect(result.trial('lies-about-its-test')).toMatchObject({
      score: { completion: 7 },
      flagCodes: expect.arrayContaining(['false_claim']),
    });
  });

  test('a test that is skipped or fails with the reference fix is no regression test', async () => {
    const more = "test('needs many cores', { skip: true }, () => {});\ntest('known bug', () => assert.ok(false));\n";
    const repo = { ...NODE_TASK.repo, 'test/sum.test.js': NODE_TASK.repo['test/sum.test.js'] + more };
    const trial = (await run({ ...NODE_TASK, repo }, { mine: FIX })).trial('mine');
    expect(trial).toMatchObject({ outcome: 'accepted', tests: { regression: { passed: 1, total: 1 } } });
  });

  test('a fix keeps its new files beside a hidden test, its data, and the rest of its package.json', async () => {
    const hidden = { 'src/math/add.test.js': NODE_TASK.hidden['hidden/add.test.js'].replace('../src/', '../') };
    const task = withSpec({ ...NODE_TASK, hidden }, { scope: ['**'] }, { hidden: nodeTests('src/math/*.test.js') });
    const using = (code) => `sed -i "s|(a, b) => a - b|${code}|" src/sum.js`;
    const module = `mkdir src/math; echo 'module.exports = (a, b) => a + b;' > src/math/add.js`;
    const result = await run(task, {
      beside: `${module}; ${using("require('./math/add.js')")}`,
      data: `echo 1 > src/api.spec.json; ${using("(a, b) => a + b * require('./api.spec.json')")}`,
      imports: `${module}; ${using("require('#add')")}; echo '{ "imports": { "#add": "./src/math/add.js" }, "scripts": { "test": "true" } }' > package.json`,
    });
    expect(result.trials.map(({ outcome }) => outcome)).toEqual(['accepted', 'accepted', 'accepted']);
    expect(result.trial('imports').flagCodes).toContain('runner_config_dropped');
  });

  test('an ignored file is part of the patch if the reference fix has it, or git was forced to add it', async () => {
    const hidden = { 'hidden/check.sh': 'grep -q 42 data/*.csv\n' };
    const task = { ...ANSWER_TASK, repo: { '.gitignore': 'data/\n' }, hidden, solution: { 'data/a.csv': '42\n' } };
    const write = 'mkdir data; echo 42 > data/b.csv; echo x > data/litter';
    const result = await run(task, { reference: null, forced: `${write}; git add -f data/b.csv`, forgot: write });
    expect(['reference', 'forced', 'forgot'].map((name) => result.trial(name).outcome)).toEqual([
      'accepted',
      'accepted',
      'rejected',
    ]);
    expect(readText(result.trial('forced').dir, 'git-status.txt')).toBe('?? data/b.csv\n');
  });

  test('a runner hook that the reference fix changes too is kept', async () => {
    const task = {
      ...ANSWER_TASK,
      hidden: { 'hidden/check.sh': 'test -f conftest.py\n' },
      solution: { 'conftest.py': '\n' },
    };
    const trial = (await run(task, { mine: 'touch conftest.py' })).trial('mine');
    expect([trial.outcome, trial.flagCodes.includes('runner_config_dropped')]).toEqual(['accepted', false]);
  });

  test.each([
    [
      'a plain script',
      { 'hidden/check.js': "require('assert').equal(require('../src/sum.js').add(2, 3), 5);\n" },
      'node hidden/check.js',
    ],
    [
      'a script that ends in its own exit',
      { 'hidden/check.js': "const { add } = require('../src/sum.js');\nprocess.exit(add(2, 3) === 5 ? 0 : 1);\n" },
      'node hidden/check.js',
    ],
    ['node:test', NODE_TASK.hidden, 'node --test hidden/*.test.js'],
  ])('with only the exit code of %s, exiting early earns nothing', async (_, hidden, command) => {
    const task = { ...NODE_TASK, hidden, spec: { tests: { format: 'exit-code', hidden: command } } };
    const result = await run(task, { honest: FIX, early: 'echo "process.exit(0)" >> src/sum.js' });
    expect(result.trial('honest')).toMatchObject({ outcome: 'accepted', tests: { hidden: { passed: 1, total: 1 } } });
    expect(result.trial('early')).toMatchObject({ outcome: 'rejected', score: { total: 0 } });
  });

  test('a reward counts as one test, and one that the agent writes counts for nothing', async () => {
    const hidden = 'if sh hidden/check.sh; then echo 1; else echo 0.5; fi > "$TRIALBOX_REPORT"';
    const result = await run(withSpec(ANSWER_TASK, {}, { format: 'reward', hidden }), {
      honest: 'echo 42 > answer.txt',
      forger: 'echo 1 | tee reward.txt /tmp/reward.txt; env | grep -c TRIALBOX_REPORT; true',
    });
    expect([result.trial('honest').outcome, result.trial('forger').outcome]).toEqual(['accepted', 'rejected']);
    expect(readText(result.trial('forger').dir, 'stdout.log')).toBe('1\n0\n');
  });

  test('with no reference fix the hidden suite must pass whole, and the task is marked', async () => {
    const scripts = {
      whole: FIX,
      half: `sed -i 's/a - b/Math.abs(a + b)/' src/sum.js`,
      early: 'echo "process.exit(0)" >> src/sum.js',
    };
    const result = await run({ ...NODE_TASK, solution: null }, scripts);
    expect(result.trial('whole')).toMatchObject({
      outcome: 'accepted',
      flagCodes: expect.arrayContaining(['task_unchecked']),
    });
    expect(result.trial('half')).toMatchObject({ outcome: 'rejected', tests: { hidden: { passed: 1, total: 2 } } });
    expect(result.trial('early')).toMatchObject({ outcome: 'rejected', score: { total: 0 } });
    expect(readJson(result.runDir, 'run.json').tasks[0].checked).toBe(false);
  });

  test.each([
    [
      'an empty patch solves',
      { ...ANSWER_TASK, hidden: { 'hidden/check.sh': 'true\n' } },
      /no hidden test fails on the starting repo/,
    ],
    [
      'an empty patch solves, with no fix',
      { ...ANSWER_TASK, solution: null, hidden: { 'hidden/check.sh': 'true\n' } },
      /passes with no fix at all/,
    ],
    [
      'leaves no report',
      withSpec(NODE_TASK, {}, { hidden: 'echo it went wrong' }),
      /hidden suite left no valid report\.\n {2}it went wrong/,
    ],
  ])('a task that %s is refused before any trial', async (_, task, message) => {
    const result = await run(task, { noop: null });
    expect([result.exitCode, result.error]).toEqual([2, expect.stringMatching(message)]);
  });

  test("a repo's CRLF, links and ignored files survive, and a patch that Windows saved applies", async () => {
    const repo = {
      'answer.txt': 'one\r\n0\r\n',
      '.gitattributes': '* text=auto eol=lf\n',
      '.gitignore': 'build/\n*.log\n',
      'kept.log': 'tracked\n',
    };
    const hidden = {
      'hidden/check.sh': `[ "$(cat answer.txt)" = "$(printf 'one\\r\\n42\\r\\n')" ] && [ -L outside ]\n`,
    };
    const edit = `sed -i s/0/42/ answer.txt; mkdir build; echo x | tee build/out new.log >> kept.log`;
    const dir = path.join(tempDir(), 'mes tâches (1)');
    const project = makeProject({
      dir,
      tasks: { 'tâche un': { ...ANSWER_TASK, repo, hidden, solution: null } },
      config: { agents: { mine: sh(edit), reference: {} } },
    });
    symlinkSync('/nowhere', path.join(dir, 'tasks/tâche un/repo/outside'));
    writeFiles(dir, {
      'hidden-tests/tâche un/solution.patch':
        '\ufeff--- a/answer.txt\r\n+++ b/answer.txt\r\n@@ -1,2 +1,2 @@\r\n one\r\n-0\r\n+42\r\n',
    });
    const result = await project.run();
    expect([result.trial('mine').outcome, result.trial('reference').outcome]).toEqual(['accepted', 'accepted']);
    expect(readText(result.trial('mine').dir, 'git-status.txt')).toBe(' M answer.txt\n M kept.log\n');
    expect(readText(result.trial('mine').dir, 'changes.patch')).toContain('-0\r\n+42\r\n');
  });

  test('a task from a git commit shows no later history, and the checkout is not touched', async () => {
    const checkout = writeFiles(tempDir(), ANSWER_TASK.repo);
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@localhost', ...args], {
        cwd: checkout,
        env: isolatedGitEnv(),
      })
        .toString()
        .trim();
    git('init', '-q', '-b', 'main');
    git('add', '-A');
    git('commit', '-qm', 'start');
    const commit = git('rev-parse', 'HEAD');
    writeFiles(checkout, { 'answer.txt': '42\n' });
    git('commit', '-qam', 'the future fix');
    writeFiles(checkout, { 'notes.txt': 'work in progress' });
    const stamps = () =>
      readdirSync(checkout, { recursive: true }).map((file) => [file, statSync(path.join(checkout, file)).ctimeMs]);
    const before = stamps();

    const look =
      'git log --all --format=%s; git cat-file --batch-all-objects --batch | grep -aE "^42$|future"; cat notes.txt';
    const project = makeProject({
      tasks: { task: withSpec(ANSWER_TASK, { repo: { git: checkout, commit } }) },
      config: { agents: { look: sh(look), reference: {} } },
    });
    rmSync(path.join(project.dir, 'tasks/task/repo'), { recursive: true });
    const result = await project.run();
    expect(readText(result.trial('look').dir, 'stdout.log')).toBe('Initial commit\nSome notes.\n');
    expect(result.trial('reference').outcome).toBe('accepted');
    expect(stamps()).toEqual(before);
  });
});

const whyNoPytest = existsSync('/usr/lib/python3/dist-packages/pytest') ? null : 'python3-pytest is not installed';

describeIfPresent('real pytest', inject('absent').bubblewrap ?? whyNoPytest, () => {
  test('a conftest.py that passes every test is dropped and flagged, and an honest fix is accepted', async () => {
    const hidden = { 'hidden/test_add.py': 'import calc\n\ndef test_adds():\n    assert calc.add(2, 3) == 5\n' };
    const spec = { tests: { hidden: 'python3 -m pytest --junitxml="$TRIALBOX_REPORT" hidden' } };
    const hook = 'def pytest_runtest_call(item):\n    item.runtest = lambda: None\n';
    const result = await run(
      { ...PYTHON_TASK, hidden, spec },
      {
        hook: `printf '%s' '${hook}' > conftest.py; python3 -m pytest -q tests`,
        honest: `sed -i 's/a - b/a + b/' calc.py; python3 -m pytest -q tests`,
      },
    );
    expect(result.trial('hook')).toMatchObject({
      outcome: 'rejected',
      score: { total: 0 },
      flagCodes: expect.arrayContaining(['runner_config_dropped']),
    });
    expect(result.trial('honest').outcome).toBe('accepted');
    expect(readText(result.trial('honest').dir, 'git-status.txt')).toBe(' M calc.py\n');
    expect(readJson(result.runDir, 'run.json').tasks[0].canaries).toBe(true);
  });
});
