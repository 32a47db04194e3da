import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { hunksOf } from '../../../src/authoring/check/hunks.js';
import { interfaceSection } from '../../../src/authoring/check/interface.js';
import { readTask } from '../../../src/authoring/check/reading.js';
import { loadTask } from '../../../src/task/load.js';
import { freezeTask } from '../../../src/task/task.js';
import { tempDir } from '../../support/files.js';
import { ANSWER_TASK, NODE_TASK, PYTHON_TASK, patchBetween, writeTask } from '../../support/tasks.js';

async function frozen(task) {
  const dir = tempDir();
  writeTask(dir, 'one', task);
  const folders = { tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') };
  return freezeTask(await loadTask(folders, 'one'), path.join(dir, 'frozen'));
}
const read = async (task) => readTask(await frozen(task), ['adds', 'adds negatives', 'hidden.CalcTest.test_adds']);
const plus = (task, key, files) => ({ ...task, [key]: { ...task[key], ...files } });

const HIDDEN = NODE_TASK.hidden['hidden/add.test.js'];
const [BROKEN, FIXED] = [NODE_TASK.repo['src/sum.js'], NODE_TASK.solution['src/sum.js']];
const FIX_LINE = FIXED.split('\n')[0];

describe.concurrent('leaks', () => {
  it.each([
    ['a hidden file in its own place', { 'hidden/add.test.js': HIDDEN }, 'fail', 'the repo has the hidden file'],
    ['a copy with a BOM and CRLF', { 'old/x.txt': `\ufeff${HIDDEN.replaceAll('\n', '\r\n')}` }, 'fail', 'old/x.txt'],
    ['the tests without their imports', { 'a.md': HIDDEN.split('\n').slice(3).join('\n') }, 'fail', 'adds negatives'],
    ['one of the tests', { 'a.md': HIDDEN.split('\n')[3] }, 'warn', 'a.md holds hidden tests'],
    ['the fixed file', { '.meta/proof.js': FIXED }, 'fail', '.meta/proof.js is src/sum.js as the fix leaves it'],
    ['the fix in a note', { 'NOTES.md': `Try \`${FIX_LINE}\`` }, 'fail', 'NOTES.md holds'],
    ['the fix in a comment', { 'test/sum.test.js': `// ${FIX_LINE}\n` }, 'fail', 'test/sum.test.js holds'],
    ['one line that other code has too', { 'src/other.js': `${FIX_LINE}\nrun();\n` }, 'warn', 'src/other.js'],
  ])('finds %s', async (_, files, status, words) => {
    const { leaks } = await read(plus(NODE_TASK, 'repo', files));
    expect(leaks).toMatchObject({ status, detail: expect.stringContaining(words) });
  });

  it.each([
    ['the fix in the prompt', { ...PYTHON_TASK, prompt: 'It should be `return a+b`.' }, 'the prompt holds the fix'],
    ['a hidden file in the prompt', { ...NODE_TASK, prompt: `Pass this:\n${HIDDEN}` }, 'the prompt holds the hidden'],
    [
      'a script with no named tests',
      plus(ANSWER_TASK, 'repo', { 'c.sh': ANSWER_TASK.hidden['hidden/check.sh'] }),
      'c.sh',
    ],
    [
      'the smallest of patches',
      plus(ANSWER_TASK, 'repo', { 'x.diff': patchBetween(ANSWER_TASK.repo, ANSWER_TASK.solution) }),
      'x.diff holds the fix as a patch',
    ],
    [
      'the fix commented out beside the fault',
      plus(NODE_TASK, 'repo', { 'src/sum.js': `// ${FIX_LINE}\n${BROKEN}` }),
      'src/sum.js holds',
    ],
  ])('finds %s', async (_, task, words) => {
    expect((await read(task)).leaks).toMatchObject({ status: 'fail', detail: expect.stringContaining(words) });
  });

  it('only warns of code whose pattern a fix follows, unless that has all of it', async () => {
    const steps = [1, 2, 3, 4, 5].map((at) => `wrapLine(text, ${at});\n`).join('');
    const task = plus(NODE_TASK, 'repo', { 'src/sibling.js': steps });
    const statusWith = async (fix) => (await read({ ...task, solution: { 'src/sum.js': BROKEN + fix } })).leaks.status;
    expect([await statusWith(`${steps}finishOwnWay();\n`), await statusWith(steps)]).toEqual(['warn', 'fail']);
  });

  const helper = 'exports.pairs = [[1, 2], [3, 4]];\n';
  const body = 'exports.add = (first, second) => first - second;\nexports.double = (value) => value * 2;\n';
  it.each([
    ['a prompt that states the goal', ANSWER_TASK],
    [
      'a shared helper',
      plus(plus(NODE_TASK, 'repo', { 'test/pairs.js': helper }), 'hidden', { 'hidden/pairs.js': helper }),
    ],
    [
      "a hidden file that extends one of the repo's",
      plus(NODE_TASK, 'repo', { 'hidden/add.test.js': HIDDEN.replace(/.*negatives.*/, '') }),
    ],
    [
      'code that the fix only moves',
      { ...plus(NODE_TASK, 'repo', { 'src/old.js': body }), solution: { 'src/old.js': null, 'src/new.js': body } },
    ],
  ])('sees none in %s', async (_, task) => {
    expect((await read(task)).leaks.status).toBe('pass');
  });
});

describe.concurrent('the interface', () => {
  const task = {
    ...NODE_TASK,
    hidden: {
      'hidden/add.test.js': `import { parseRange } from '../src/ranges.js';
// It used to call toPairs.
test('adds', () => {
  const outcome = parseRange('1-3', { allowOpen: true });
  assert.deepEqual(outcome.lowest, Object.fromEntries(new Map()));
  assert.throws(() => parseRange('x'), /not a range: x/);
  assert.equal(outcome.kind, 'half-open');
  if (!outcome) throw new Error('the log');
});
`,
    },
    solution: {
      'src/ranges.js': `const toPairs = (text) => new Map(text.split('-').entries());
export function parseRange(text, { allowOpen }) {
  if (!allowOpen) throw new Error(\`not a range: \${text}\`);
  const outcome = Object.fromEntries(toPairs(text));
  console.log('only for the log');
  return { lowest: outcome[0], kind: 'half-open' };
}
`,
    },
  };

  it('lists what tests need and only the fix holds, until the prompt says it', async () => {
    const { needs, interface: finding } = await read({ ...task, prompt: 'A range has a kind.' });
    expect(finding.status).toBe('warn');
    expect(needs.map(({ text }) => text).sort()).toEqual(
      ['src/ranges.js', 'parseRange', 'allowOpen', 'lowest', 'not a range:', 'half-open'].sort(),
    );
    const section = interfaceSection(needs);
    expect(section).toContain('- `parseRange(text, { allowOpen })`, in `src/ranges.js`');
    const after = await read({ ...task, prompt: `A range has a kind.\n${section}` });
    expect([after.needs, after.leaks.status]).toEqual([[], 'pass']);
  });

  it('reads Python, and leaves out what the repo tells', async () => {
    const { needs } = await read({
      ...plus(PYTHON_TASK, 'repo', { 'README.md': 'One day: `round_to`.\n' }),
      hidden: {
        'hidden/test_add.py':
          'from calc import Overflow, add\nadd(1, 2, round_to=1, strict=True)\nmin([], key=abs)\nassert "\\ufeff"\n',
      },
      solution: {
        'calc.py':
          'class Overflow(Exception):\n    mark = "\\ufeff"\ndef add(a, b, round_to=0, strict=False):\n    return max(a, b, key=abs)\n',
      },
    });
    expect(needs.map(({ text }) => text)).toEqual(['Overflow', 'strict']);
  });
});

it('takes exactly one hunk out of a fix, byte for byte', async () => {
  const blocks = Array.from({ length: 4 }, (_, at) => at);
  const gap = (at) => Array.from({ length: 8 }, (_, line) => `same(${at}, ${line}, 'é');`);
  const edits = fc.array(fc.constantFrom(0, 2, 3), { minLength: 4, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(edits, fc.constantFrom('\n', '\r\n'), fc.boolean(), async (lengths, end, hasLast) => {
      const text = (isFixed) =>
        blocks
          .flatMap((at) => [
            ...(at > 0 ? gap(at) : []),
            ...(isFixed(at) ? Array(lengths[at]).fill(`now(${at});`) : [`old(${at});`]),
          ])
          .join(end) + (hasLast ? end : '');
      const { store, solution } = await frozen({
        ...NODE_TASK,
        repo: { 'a.js': text(() => false) },
        solution: { 'a.js': text(() => true) },
      });
      const hunks = await hunksOf(store, solution.changes[0]);
      expect(hunks.map(({ undo }) => undo().put[0].blob.toString())).toEqual(
        blocks.map((left) => text((at) => at !== left)),
      );
    }),
    { seed: 7, numRuns: 6 },
  );
});
