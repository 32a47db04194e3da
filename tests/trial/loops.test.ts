import { expect, it } from 'vitest';
import { LoopDetector, repeatedEnding } from '../../src/trial/loops.js';

/** The turn, from 1, at which a loop is found. `turn(n)` gives its command, result and workspace. */
async function loopAt(turn, repeats = 4) {
  let workspace;
  const detector = new LoopDetector(repeats, async () => workspace);
  for (let n = 1; n <= 40; n++) {
    const step = { command: 'node --test', result: 'fail', workspace: 'same', ...turn(n) };
    workspace = step.workspace;
    detector.acted({ text: '', toolCalls: [{ name: 'bash', arguments: JSON.stringify({ command: step.command }) }] });
    if (await detector.answered(JSON.stringify([step.result]))) return n;
  }
  return null;
}

it.each([
  ['the same call', () => ({}), 4],
  ['a cycle of three', (n) => ({ command: `cat ${n % 3}` }), 12],
  ['timings that differ', (n) => ({ result: `Chunk ID: a${n}\n${n}ms\nPID: ${n}\n# duration_ms ${n}.5` }), 4],
  ['a loop after real work', (n) => ({ command: n <= 10 ? `cat ${n}` : 'ls' }), 14],
  [
    'tests after real edits',
    (n) => ({ command: n % 2 ? `edit ${n}` : 'node --test', workspace: `${n + (n % 2)}` }),
    null,
  ],
  ['a call that changes the workspace', (n) => ({ workspace: `${n}` }), null],
  ['results that differ', (n) => ({ result: `${n} tests fail` }), null],
  ['a workspace that cannot be read', () => ({ workspace: null }), null],
  ["Codex's polls of a slow command", () => ({ command: '', result: 'Process running with session ID 7' }), null],
  ['sleeping until a build ends', () => ({ command: 'sleep 20; tail build.log' }), null],
])('%s', async (_, turn, wanted) => expect(await loopAt(turn)).toBe(wanted));

it('looks at the workspace with two repeats too', async () => {
  expect(await loopAt(() => ({}), 2)).toBe(2);
  expect(await loopAt((n) => ({ workspace: `${n}` }), 2)).toBeNull();
});

it('does not count a request that is only sent again', async () => {
  const detector = new LoopDetector(2, async () => 'same');
  detector.acted({ text: 'Hello', toolCalls: [] });
  for (let retry = 0; retry < 5; retry++) expect(await detector.answered('[]')).toBeNull();
});

it('finds text that repeats without end, and not a long table', () => {
  expect(repeatedEnding(`Well. ${'Try again. '.repeat(1000)}`)).toHaveLength('Try again. '.length);
  expect(repeatedEnding('Try again. '.repeat(100))).toBeNull();
  expect(repeatedEnding(`${'Try again. '.repeat(1000)}Done.`)).toBeNull();
  expect(repeatedEnding(Array.from({ length: 2000 }, (_, n) => `| row ${n} | ok |\n`).join(''))).toBeNull();
});
