import { beforeAll, expect, it } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readText, writeFiles } from '../support/files.js';
import { makeProject } from '../support/project.js';
import { ANSWER_TASK, NODE_TASK } from '../support/tasks.js';

const gap = 'echo\n'.repeat(8);
/** The chance that two runs agree on all the tosses is 1 in 2^40. The last test keeps the task valid whatever they give. */
const COIN_TOSSES = `{ echo '<testsuite>'; od -An -v -N40 -tu1 -w1 /dev/urandom | cat -n | while read name byte; do
  echo "<testcase name='toss $name'>"; [ "$byte" -lt 128 ] && echo '<failure/>'; echo '</testcase>'
done; echo '<testcase name="answer">'; sh hidden/check.sh || echo '<failure/>'; echo '</testcase></testsuite>'; } >"$TRIALBOX_REPORT"`;

const TASKS = {
  sound: ANSWER_TASK,
  'no-fix': { ...ANSWER_TASK, solution: null },
  'wrong-fix': { ...ANSWER_TASK, solution: { 'answer.txt': '41\n' } },
  'solved-already': { ...ANSWER_TASK, hidden: { 'hidden/check.sh': 'true\n' } },
  misspelt: { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, scop: [] } },
  'needs-a-test': { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, requireTests: true } },
  flaky: { ...ANSWER_TASK, spec: { tests: { hidden: COIN_TOSSES } } },
  loose: {
    ...ANSWER_TASK,
    spec: { ...ANSWER_TASK.spec, scope: ['src'] },
    repo: { 'run.sh': `A=0\n${gap}B=0\n${gap}# Old words.\n` },
    hidden: { 'hidden/check.sh': '. ./run.sh; [ $A = 1 ]\n' },
    solution: { 'run.sh': `A=1\n${gap}B=1\n${gap}# New words.\n`, 'README.md': 'A is 1.\n' },
  },
};

describeOn('bubblewrap', 'task check', () => {
  let result;
  const checksOf = (id) =>
    Object.fromEntries(result.tasks.find((task) => task.id === id).checks.map((one) => [one.name, one]));
  beforeAll(async () => {
    result = await makeProject({ tasks: TASKS }).json(['task', 'check', '--repeat', '2']);
  }, 300_000);

  it('checks every task, and exits with 1 if any fails', () => {
    expect(result).toMatchObject({ exitCode: 1, ok: false });
    expect(result.tasks).toHaveLength(Object.keys(TASKS).length);
    expect(result.tasks.filter(({ ok }) => ok).map(({ id }) => id)).toEqual(['loose', 'sound']);
    expect(Object.values(checksOf('sound')).map(({ name, status }) => `${name} ${status}`)).toEqual(
      ['reference', 'empty', 'repeat', 'leaks', 'hunks', 'interface'].map((name) => `${name} pass`),
    );
  });

  it.each([
    ['no-fix', 'reference', 'solution.patch is missing'],
    ['wrong-fix', 'valid', 'no hidden test fails on the starting repo and passes'],
    ['solved-already', 'valid', 'no hidden test fails on the starting repo and passes'],
    ['misspelt', 'valid', 'scop'],
    ['needs-a-test', 'reference', 'requires a new test'],
    ['flaky', 'repeat', 'pass only in some runs: toss'],
  ])('says why %s fails', (id, name, words) => {
    expect(checksOf(id)[name]).toMatchObject({ status: 'fail', detail: expect.stringContaining(words) });
  });

  it('warns of the hunk that no test needs, and of a fix that loses points', () => {
    const { hunks, reference } = checksOf('loose');
    expect(hunks).toMatchObject({
      status: 'warn',
      detail: 'the hidden tests still pass without the hunk at run.sh:10',
    });
    expect(reference).toMatchObject({ status: 'warn', detail: expect.stringContaining('out of scope') });
  });

  it('passes what task new writes, and adds an interface to a prompt in its own line endings', async () => {
    const named = {
      ...NODE_TASK,
      spec: { tests: { format: 'exit-code', hidden: 'node hidden/check.js' } },
      hidden: { 'hidden/check.js': "require('../src/more.js').triple(1);\n" },
      solution: { 'src/more.js': 'exports.triple = (a) => a * 3;\n' },
    };
    const project = makeProject({ tasks: { named } });
    writeFiles(project.dir, { 'tasks/named/prompt.md': '\ufeffAdd src/more.js.\r\n' });
    expect((await project.json(['task', 'new', 'café au lait'])).exitCode).toBe(0);
    expect((await project.json(['task', 'new', 'snake', '--language', 'python'])).exitCode).toBe(0);
    expect(await project.json(['task', 'new', 'named'])).toMatchObject({
      exitCode: 2,
      error: expect.stringContaining('exists already'),
    });

    const { exitCode, stdout } = await project.start(['task', 'check', '--quick', '--add-interface']);
    expect([exitCode, stdout]).toEqual([0, 'café au lait passes\nnamed passes\nsnake passes\n\nPassed: 3 of 3 tasks.']);
    expect(readText(project.dir, 'tasks/named/prompt.md')).toBe(
      '\ufeffAdd src/more.js.\r\n\r\n## Interface\r\n\r\nUse these names and texts exactly:\r\n\r\n- `triple`, in `src/more.js`\r\n',
    );
  });
});
