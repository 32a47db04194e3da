// The runs are scripted.
import pLimit from 'p-limit';
import { describe, expect, it } from 'vitest';
import { Deadlines } from '../../../src/authoring/from-repo/deadlines.js';
import { SharedRuns, resultsByEdit } from '../../../src/authoring/from-repo/shared-runs.js';

const edit = (file, ...tests) => ({ file, text: `${file}${tests.join('')}`, reaching: new Set(tests) });

/** An edit that the test "loop" reaches spoils any run that it is in. */
function scripted() {
  const runs = [];
  const resultOf = ({ text, reaching }) => (reaching.has('loop') ? 'spoilt' : text);
  const shared = new SharedRuns(pLimit(1), {
    alone: async (one) => (runs.push(one.text), resultOf(one)),
    async together(all) {
      runs.push(all.map(({ text }) => text).join('+'));
      return all.map(resultOf).includes('spoilt') ? null : all.map(resultOf);
    },
    spoils: (result) => result === 'spoilt',
  });
  return { runs, tryAll: (...edits) => Promise.all(edits.map((one) => shared.try(one))) };
}

describe('edits share a run', () => {
  it('only if they are in different files, and no test reaches two', async () => {
    const { runs, tryAll } = scripted();
    const edits = [edit('a', 1), edit('b', 2, 3), edit('a', 4), edit('c', 3), edit('d', null), edit('e', 5)];
    expect(await tryAll(...edits)).toEqual(edits.map(({ text }) => text));
    expect(runs).toEqual(['a1+b23+e5', 'a4+c3', 'd']);
  });

  it('and each runs alone if that tells nothing, as do later edits of the file that spoilt it', async () => {
    const { runs, tryAll } = scripted();
    expect(await tryAll(edit('a', 'loop'), edit('b', 2))).toEqual(['spoilt', 'b2']);
    await tryAll(edit('a', 1), edit('b', 2), edit('c', 3));
    expect(runs).toEqual(['aloop+b2', 'aloop', 'b2', 'a1', 'b2+c3']);
  });

  it('and all get its error', async () => {
    const shared = new SharedRuns(pLimit(1), { together: () => Promise.reject(new Error('stopped')) });
    const ends = await Promise.allSettled([shared.try(edit('a', 1)), shared.try(edit('b', 2))]);
    expect(ends.map(({ reason }) => reason.message)).toEqual(['stopped', 'stopped']);
  });
});

it.each([
  ['each edit gets the results of its own tests', ['-one', 'two', 'both', 'other'], ['-one both', 'two both']],
  ['a failure that no edit explains', ['one', 'two', 'both', '-other'], undefined],
  ['a failure that two edits explain', ['one', 'two', '-both'], undefined],
  ['a test that did not get to run', ['-one', 'both'], undefined],
  ['no report', [], undefined],
])('a shared run is taken apart, or not: %s', (_, names, expected) => {
  const passing = new Map(Object.entries({ one: [1], two: [2], both: [1, 2], other: [3] }));
  const results = names.map((shown) => ({ shown, name: shown.replace('-', '') }));
  const failed = results.filter(({ shown }) => shown[0] === '-').map(({ name }) => name);
  const parts = resultsByEdit(results, failed, passing, [edit('a', 1), edit('b', 2)]);
  expect(parts?.map((own) => own.map(({ shown }) => shown).join(' '))).toEqual(expected);
});

describe('with a suite of 100 s, and runs that usually take 2 s', () => {
  async function prepared() {
    const [deadlines, log] = [new Deadlines(100_000), []];
    const taking = (what, seconds) => async (ms) => {
      log.push(`${what} ${Math.min(seconds, ms / 1000)}`);
      return seconds * 1000 > ms ? { failure: 'timeout', wallMs: ms } : { failure: null, wallMs: seconds * 1000 };
    };
    for (let run = 0; run < 5; run++) await deadlines.briefly(taking('', 2));
    log.length = 0;
    const run = async (edited, plain) =>
      (await deadlines.fairly('x', taking('edit', edited), taking('plain', plain))).failure;
    return { deadlines, log, run };
  }

  it('an endless loop is ended soon, and its tests are timed once', async () => {
    const { log, run } = await prepared();
    expect([await run(Infinity, 2), await run(Infinity, 2)]).toEqual(['timeout', 'timeout']);
    expect(log).toEqual(['edit 10', 'plain 2', 'edit 10', 'edit 10']);
  });

  it('a build that the first run left half done is not taken for one', async () => {
    const { deadlines } = await prepared();
    const ends = [{ failure: 'timeout' }, { failure: null, wallMs: 1000 }, { failure: null, wallMs: 2000 }];
    const next = async () => ends.shift();
    expect(await deadlines.fairly('x', next, next)).toEqual({ failure: null, wallMs: 2000 });
  });

  it('slow tests are not taken for one', async () => {
    const { log, run } = await prepared();
    expect([await run(30, 30), await run(60, 30), await run(Infinity, 30)]).toEqual([null, null, 'timeout']);
    expect(log).toEqual(['edit 10', 'plain 30', 'edit 30', 'edit 60', 'edit 80']);
  });
});
