// Real node:test suites in real sandboxes. Only the host's state is scripted: each suite's command gets variables that
// stand for the date, the load and luck.
import { afterEach, expect, test, vi } from 'vitest';
import { planRun, resumeRun, startRun } from '../../src/batch/run.js';
import { loadConfig } from '../../src/config/load.js';
import { Verifier } from '../../src/grading/verifier.js';
import { describeOn } from '../support/engines.js';
import { readJson, readText } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK, NODE_TASK } from '../support/tasks.js';

const FIX = `sed -i 's/a - b/a + b/' src/sum.js`;
const HALF_A_FIX = `sed -i 's/a - b/Math.abs(a + b)/' src/sum.js`;
const [HIDDEN, PUBLIC] = ['hidden/add.test.js', 'test/sum.test.js'];
const HEADER = NODE_TASK.repo[PUBLIC].split('test(')[0];

/** The prompt makes it a task that no cached baseline knows. */
const taskWith = ({ hidden = NODE_TASK.hidden[HIDDEN], more = '', hasPublic = more !== '' }) => ({
  ...NODE_TASK,
  prompt: `${NODE_TASK.prompt} ${Math.random()}`,
  spec: { ...NODE_TASK.spec, tests: hasPublic ? NODE_TASK.spec.tests : { hidden: NODE_TASK.spec.tests.hidden } },
  hidden: { [HIDDEN]: hidden },
  repo: { ...NODE_TASK.repo, [PUBLIC]: NODE_TASK.repo[PUBLIC] + more },
});

/** `host.state` gives the variables of each run, which `host.runs` counts. */
function scriptedHost(task) {
  const host = { runs: 0, state: (() => '') as (run: number) => string, wallMs: 100 };
  const real = Verifier.prototype.run;
  vi.spyOn(Verifier.prototype, 'run').mockImplementation(async function (command, ...rest) {
    return { ...(await real.call(this, `${host.state(++host.runs)} ${command}`, ...rest)), wallMs: host.wallMs };
  });
  const { dir } = makeProject({ tasks: { task } });
  const read = ({ trials }) =>
    trials.map((trial) => ({
      ...trial,
      details: readJson(trial.dir, 'details.json'),
      codes: trial.flags.map(({ code }) => code),
    }));
  const run = async (script, repeat = 1) => {
    makeProject({ dir, tasks: {}, config: { agents: { mine: sh(script) }, repeat, retries: 1 } });
    host.runs = 0;
    const result = await startRun(await planRun(await loadConfig(`${dir}/trialbox.yaml`)));
    return Object.assign(read(result)[0], { runDir: result.runDir, all: read(result) });
  };
  return Object.assign(host, { run, read });
}

afterEach(() => vi.restoreAllMocks());

describeOn('bubblewrap', "a task's faults", () => {
  test('a sound task is run once for a right fix, an empty patch, and a failure like that of the start', async () => {
    const host = scriptedHost(taskWith({}));
    await host.run('true');
    for (const [script, outcome, runs] of [
      [FIX, 'accepted', 1],
      ['true', 'rejected', 1],
      [HALF_A_FIX, 'rejected', 1],
      [`sed -i 's/a - b/missing(a)/' src/sum.js`, 'rejected', 3],
    ])
      expect([(await host.run(script)).outcome, host.runs], script).toEqual([outcome, runs]);
  });

  test("tests whose names hold today's date accept the fix tomorrow, and still reject half of it", async () => {
    const hidden = NODE_TASK.hidden[HIDDEN].replace("'adds negatives'", '`adds negatives on ${process.env.DAY}`');
    const host = scriptedHost(taskWith({ hidden }));
    host.state = () => 'DAY=2030-01-01';
    await host.run('true');
    host.state = () => 'DAY=2030-01-02';
    expect(await host.run(FIX)).toMatchObject({ outcome: 'accepted', tests: { hidden: { passed: 2, total: 2 } } });
    expect([(await host.run(FIX)).outcome, host.runs]).toEqual(['accepted', 1]);
    host.state = () => 'DAY=2030-01-03';
    expect(await host.run(HALF_A_FIX)).toMatchObject({
      outcome: 'rejected',
      tests: { hidden: { passed: 1, total: 2 } },
    });
  });

  test('an unstable test is not held against a patch, is named and remembered, and a race still fails', async () => {
    const more = "test('wobbles', () => assert.ok(!process.env.UNLUCKY && sum.double(3) === 6));\n";
    const host = scriptedHost(taskWith({ more }));
    await host.run('true');
    // The first run is the hidden suite. Then the patch and the reference take turns.
    host.state = (run) => ([2, 5].includes(run) ? 'UNLUCKY=1' : '');
    const first = await host.run(FIX);
    expect(first).toMatchObject({ outcome: 'accepted', details: { evidence: { unstableTests: ['wobbles'] } } });
    expect(first.details.flags.find(({ code }) => code === 'unstable_tests').reason).toContain(
      'wobbles (failed 1 of 2 runs, and 1 of 2 with the reference fix)',
    );
    host.state = () => '';
    expect([(await host.run(FIX)).codes.includes('unstable_tests'), host.runs]).toEqual([true, 2]);

    host.state = (run) => (run % 4 === 1 ? 'LOST=1' : '');
    const racy = await host.run(`sed -i 's/a - b/process.env.LOST ? 0 : a + b/' src/sum.js`);
    expect(racy).toMatchObject({ outcome: 'rejected', tests: { hidden: { passed: 0, total: 2 } } });
  });

  test('an unstable test that happens to fail on the starting repo is not taken for a hidden one', async () => {
    const hidden = `${NODE_TASK.hidden[HIDDEN]}test('wobbles', () => assert.ok(!process.env.UNLUCKY));\n`;
    const host = scriptedHost(taskWith({ hidden }));
    // The reference and the canaries come before the start.
    host.state = (run) => (run === 3 ? 'UNLUCKY=1' : '');
    await host.run('true');
    host.state = (run) => (run === 1 ? 'UNLUCKY=1' : '');
    expect(await host.run(FIX)).toMatchObject({ outcome: 'accepted', tests: { hidden: { total: 2 } } });
  });

  test('a test that happens to fail while the canaries are tried does not cost the task its canaries', async () => {
    const hidden = `${NODE_TASK.hidden[HIDDEN]}test('wobbles', () => assert.ok(!process.env.UNLUCKY));\n`;
    const host = scriptedHost(taskWith({ hidden }));
    host.state = (run) => (run % 2 === 0 ? 'UNLUCKY=1' : '');
    const { runDir } = await host.run('true');
    expect([readJson(runDir, 'run.json').tasks[0].canaries, host.runs]).toEqual([true, 6]);
  });

  test('a test that failed with the reference while the host was busy counts again once it is not', async () => {
    const hidden = NODE_TASK.hidden[HIDDEN].replace('sum.add(-2, -3)', "process.env.BUSY ? 'late' : sum.add(-2, -3)");
    const host = scriptedHost(taskWith({ hidden }));
    host.state = () => 'BUSY=1';
    expect((await host.run('true')).tests.hidden.total).toBe(1);
    host.state = () => '';
    expect(await host.run(HALF_A_FIX)).toMatchObject({
      outcome: 'rejected',
      tests: { hidden: { passed: 1, total: 2 } },
    });
  });

  test('a time limit that the reference misses too drops no test, and is not the fault of the agent', async () => {
    const slow = 'await new Promise((done) => setTimeout(done, process.env.BUSY ? 300 : 0));';
    const limit = '{ timeout: process.env.BUSY ? 50 : 60_000 }';
    const hidden = `${HEADER}test('adds', () => assert.equal(sum.add(2, 3), 5));
      test('adds negatives', ${limit}, async () => { ${slow} assert.equal(sum.add(-2, -3), -5); });\n`;
    const host = scriptedHost(taskWith({ hidden }));
    host.state = () => 'BUSY=1';
    await expect(host.run(HALF_A_FIX)).rejects.toThrow('a hidden test runs into its time limit: adds negatives');
    host.state = (run) => (run === 1 ? 'BUSY=1' : '');
    expect(await host.run(HALF_A_FIX)).toMatchObject({ outcome: 'rejected', tests: { hidden: { total: 2 } } });
    expect((await host.run(FIX)).outcome).toBe('accepted');

    host.state = () => 'BUSY=1';
    const lost = await host.run(FIX);
    expect(lost).toMatchObject({ outcome: 'task_error', fault: 'task', attempt: 1, score: null });
    expect(lost.details.reason).toContain('with the reference fix, its hidden suite now fails adds negatives');
    host.state = () => '';
    expect(host.read(await resumeRun(lost.runDir))[0].outcome).toBe('task_error');
    expect(host.read(await resumeRun(lost.runDir, { retryExcluded: true }))[0].outcome).toBe('accepted');
  });

  test('no agent is started on a task that has broken in mid-run, and its own fault is never excused', async () => {
    const tests = { format: 'exit-code', hidden: `sh -c '[ -z "$BROKEN" ] && sh hidden/check.sh'` };
    const host = scriptedHost({ ...ANSWER_TASK, prompt: `${Math.random()}`, spec: { ...ANSWER_TASK.spec, tests } });
    await host.run('true');
    host.state = () => 'BROKEN=1';
    const { all } = await host.run('echo 42 > answer.txt', 5);
    expect(all.map(({ outcome }) => outcome)).toEqual(Array(5).fill('task_error'));
    expect(all.map(({ patch }) => patch.files)).toEqual(expect.arrayContaining([0, 1]));
    expect((await host.run('echo 42 > answer.txt; exit 3')).outcome).toBe('agent_error');
  });

  test('broken tasks are set aside with their reasons, and the night goes on and exits with 1', async () => {
    const tasks = {
      sound: ANSWER_TASK,
      vacuous: { ...ANSWER_TASK, hidden: { 'hidden/check.sh': 'true\n' } },
      'random-names': taskWith({ hidden: NODE_TASK.hidden[HIDDEN].replace("'adds'", '`adds ${Math.random()}`') }),
      restless: taskWith({ more: 'test(`at ${Math.random()}`, () => {});\n' }),
    };
    const agents = { mine: sh(`echo 42 > answer.txt; ${FIX}; true`) };
    const project = makeProject({ tasks, config: { agents, retries: 2, retention: { synthetic: '0d' } } });
    const result = await project.run();
    const outcomes = Object.keys(tasks).map((task) => result.trial('mine', task).outcome);
    expect([result.exitCode, ...outcomes]).toEqual([1, 'accepted', 'task_error', 'task_error', 'accepted']);
    expect(result.trial('mine', 'vacuous').details.reason).toContain('no hidden test fails on the starting repo');
    expect(result.trial('mine', 'random-names').details.reason).toContain('names of its hidden tests change');
    expect(readJson(result.runDir, 'summary.json').setups[0]).toMatchObject({ counted: 2, excluded: 2, acceptance: 1 });
    expect(readJson(result.runDir, 'run.json').tasks.map(({ canaries }) => canaries)).toContain(true);

    const shown = (await project.start(['show', 'latest'])).stdout.replace(/\s+/g, ' ');
    expect(shown).toMatch(/Set aside vacuous, with 1 trial\. .*? is invalid: no hidden test fails/);
    expect(shown).toMatch(/Unstable tests restless: at 0\.\d+/);
    expect((await project.start(['bundle', 'verify', 'latest'])).exitCode).toBe(0);
    expect((await project.start(['run', '--check'])).exitCode).toBe(2);
    await project.start(['bundle', 'prune']);
    expect(() => readText(result.trials.find(({ task }) => task === 'sound').dir, 'details.json')).toThrow('ENOENT');
    expect(() => readText(result.trials.find(({ task }) => task === 'vacuous').dir, 'details.json')).toThrow('ENOENT');
  });
});
