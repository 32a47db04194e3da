import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { compareSides } from '../../src/stats/compare.js';
import { readSide, wholeRun } from '../../src/stats/side.js';
import { makeBundle, times, writeBundle } from '../support/bundles.js';
import { tempDir } from '../support/files.js';
import { makeProject } from '../support/project.js';

const side = (setups, options) => [wholeRun(makeBundle(setups, options))];

describe('a comparison', () => {
  it('gives A minus B and what flipped', () => {
    const result = compareSides(side({ x: [...times(7, '11'), '01'] }), side({ y: [...times(7, '01'), '10'] }));
    expect(result).toMatchObject({ difference: 3.5 / 8, verdict: 'a', tasks: 8, differing: 7, warnings: [] });
    expect(result.flipped.map(({ task }) => task)).not.toContain('t8');
  });

  it('is undecided under six differing tasks, however many repeats, and still gives numbers', () => {
    const result = compareSides(side({ x: times(5, '1'.repeat(30)) }), side({ x: times(5, '0'.repeat(30)) }));
    expect(result).toMatchObject({ difference: 1, interval: [-1, 1], verdict: 'undecided' });
    expect(result.reason).toContain('only 5');
  });

  it('has no numbers with no shared task', () => {
    const result = compareSides(side({ x: { one: '1' } }), side({ x: { two: '1' } }));
    expect(result).toMatchObject({ difference: null, interval: null, verdict: 'undecided' });
  });

  it('matches setups by name, and leaves the others out', () => {
    const a = side({ same: times(8, '1'), worse: times(8, '0'), added: times(8, '1') });
    const result = compareSides(a, side({ same: times(8, '1'), worse: times(8, '1') }));
    expect(result).toMatchObject({ difference: -0.5, verdict: 'b', warnings: [expect.stringContaining('added')] });
    expect(result.setups).toMatchObject([
      { setup: 'same', verdict: 'undecided' },
      { setup: 'worse', verdict: 'b' },
    ]);
  });

  it("does not take a weak setup's missing trials for a gain", () => {
    const [good, weak] = [times(8, '11'), times(8, '00')];
    for (const gaps of ['0P', 'PP'])
      expect(compareSides(side({ good, weak: times(8, gaps) }), side({ good, weak })).difference).toBe(0);
  });

  it('leaves out a task that was edited', () => {
    const result = compareSides(side({ x: ['1', '1'] }), side({ x: ['0', '1'] }, { digests: { t1: 'other' } }));
    expect(result).toMatchObject({ tasks: 1, difference: 0, warnings: [expect.stringMatching(/digests differ.*t1/)] });
  });

  const gap = { name: 'memory', kind: 'limit', enforced: false, detail: '' };
  it.each([
    [/only A has.*t2/, ['1'], {}],
    [/sandbox.memory differs: 4GiB in A; 8GiB in B/, ['1', '1'], { config: { sandbox: { memory: '8GiB' } } }],
    [/budget.time differs/, ['1', '1'], { config: { budget: { time: '1h' } } }],
    [/concurrency differs/, ['1', '1'], { config: { concurrency: 4 } }],
    [/engine differs/, ['1', '1'], { trial: { engine: 'docker' } }],
    [/hardware differs.*RTX/, ['1', '1'], { run: { gpus: [{ name: 'RTX', powerLimitW: 300 }] } }],
    [/not enforced differs/, ['1', '1'], { run: { boundaries: { checks: [gap] } } }],
    [/Excluded.*1 of 2 trials in B/, ['1', 'P'], {}],
    [/Unfinished.*2 of 3 trials in B/, ['1I', '-'], {}],
  ])('warns: %s', (warning, results, options) => {
    const { warnings } = compareSides(side({ x: ['1', '1'] }), side({ x: results }, options));
    expect(warnings).toEqual([expect.stringMatching(warning)]);
  });
});

describe('a side', () => {
  const runs = path.join(tempDir(), 'odd, name:here');
  const setups = { 'x/small': ['1'], 'x/large': ['1'], y: ['0'] };
  const [one, two] = [writeBundle(runs, setups), writeBundle(runs, setups)];
  const edited = writeBundle(runs, setups, { digests: { t1: 'other' } });
  const sizes = (text) => readSide(text, runs).map(({ trials }) => trials.length);

  it('is a run, an agent or a setup, of one night or several', () => {
    expect([one, `${one}:x`, 'latest:x/small', `${path.join(runs, one)}:y`].map(sizes)).toEqual([[3], [2], [1], [1]]);
    expect([`${one},${two}`, `${one},${two}:x`, `${one}:y,${two}:x`].flatMap(sizes)).toEqual([3, 3, 2, 2, 1, 2]);
  });

  it('refuses what cannot be pooled', () => {
    expect(() => sizes(`${one},${edited}`)).toThrow(/task t1 has another digest/);
    expect(() => sizes(`${one},${one}`)).toThrow(/pooled with itself/);
    expect(() => sizes(`${one},`)).toThrow(/lacks the name/);
  });
});

describe('trialbox compare', () => {
  const project = makeProject();
  const runs = path.join(project.dir, 'runs');
  const first = writeBundle(runs, { good: [...times(3, '1'), ...times(3, '0')], bad: times(6, '0') });
  const second = writeBundle(runs, { good: [...times(3, '0'), ...times(3, '1')], bad: times(6, '0') });

  it('decides on pooled nights what one night cannot', async () => {
    expect(await project.json(['compare', 'latest:good', 'latest:bad'])).toMatchObject({ verdict: 'undecided' });
    const pooled = await project.json(['compare', `${first},${second}:bad`, `${first},${second}:good`]);
    expect(pooled).toMatchObject({ exitCode: 0, difference: -0.5, verdict: 'b' });
    expect(pooled.interval[1]).toBeLessThan(0);
  });

  it('prints the verdict, each setup and what flipped', async () => {
    const { stdout } = await project.start(['compare', first, second]);
    expect(stdout).toMatch(/Verdict +undecided[^]*could be chance[^]*\nbad [^]*\nt4 \(good\) +0\/1 +1\/1 +B/);
  });

  it('suggests a setup after a typo', async () => {
    const { exitCode, stderr } = await project.start(['compare', 'latest:god', first]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Did you mean "good"?')]);
  });
});
