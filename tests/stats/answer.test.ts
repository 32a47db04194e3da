import { describe, expect, test } from 'vitest';
import { readBundle } from '../../src/bundle/reader.js';
import { describeAnswer } from '../../src/report/answer-wording.js';
import { answerOf } from '../../src/stats/answer.js';
import { compareSides } from '../../src/stats/compare.js';
import { meanTest } from '../../src/stats/mean-test.js';
import { narrow, wholeRun } from '../../src/stats/side.js';
import { setupName } from '../../src/stats/setup-name.js';
import { summarize } from '../../src/stats/summary.js';
import { makeBundle, times } from '../support/bundles.js';
import { FORMAT_1 } from '../support/stored-runs.js';

const wins = (count, of) => [...times(count, '1'), ...times(of - count, '0')];
const brief = (bundle) => {
  const { verdict, setups } = answerOf(bundle);
  return `${verdict} ${setups.map(setupName).join()}`;
};
const said = (bundle) => describeAnswer(answerOf(bundle)).join(' ');

describe('the answer of a run that is no race', () => {
  test('names a best setup only if it beats every other', () => {
    const bundle = makeBundle({ 'a/small': wins(2, 12), 'a/large': wins(12, 12), b: wins(0, 12) });
    expect(answerOf(bundle)).toMatchObject({ verdict: 'best', setups: [{ agent: 'a', model: 'large' }], needs: null });
    expect(said(bundle)).toBe(
      'a/large is the best setup, with 95% confidence. It is 83 points ahead of a/small, and 100 points ahead of b, on 12 tasks.',
    );
    expect(said(makeBundle({ a: ['1'], b: ['1'], c: ['1'] }))).toContain(' a is level with b and c, on 1 task. ');
    expect(brief(makeBundle({ a: wins(12, 12), b: wins(10, 12), c: wins(0, 12) }))).toBe('undecided a,b');
  });

  test('is corrected for the number of setups', () => {
    expect(brief(makeBundle({ a: wins(6, 6), b: wins(0, 6) }))).toBe('best a');
    expect(brief(makeBundle({ a: wins(6, 6), b: wins(0, 6), c: wins(0, 6), d: wins(0, 6) }))).toMatch(/^undecided/);
  });

  test('is not swayed by small leads on a few tasks, which one unseen loss would undo', () => {
    expect(brief(makeBundle({ a: times(8, '11111'), b: times(8, '11110') }))).toBe('undecided a,b');
    expect(brief(makeBundle({ a: times(21, '11111'), b: times(21, '11110') }))).toBe('best a');
  });

  test('rests on a test that is the sign test where no task is repeated', () => {
    expect(meanTest([...times(8, 1), ...times(2, -1), ...times(5, 0)])).toBeCloseTo((1 + 10 + 45) / 2 ** 10, 12);
    expect(meanTest(times(8, 0.2))).toBeCloseTo(1.2 ** -8, 12);
    expect(meanTest([])).toBe(1);
  });

  test('does not take repeats, or tasks of one origin, for more tasks', () => {
    expect(brief(makeBundle({ a: times(3, '11111'), b: times(3, '00000') }))).toBe('undecided a,b');
    const bundle = makeBundle({ a: wins(12, 12), b: wins(0, 12) });
    bundle.run.tasks.forEach((task, at) => (task.origin = { source: 'bug', group: `function ${at % 3}` }));
    expect(answerOf(bundle)).toMatchObject({ verdict: 'undecided', leads: [{ tasks: 3 }] });
    const [a, b] = ['a', 'b'].map((name) => narrow([wholeRun(bundle)], ({ agent }) => agent === name));
    expect(compareSides(a, b)).toMatchObject({ verdict: 'undecided', tasks: 3 });
    expect(summarize(bundle).setups[0].acceptanceInterval[0]).toBeLessThan(0.5);
  });

  test('says equal only when enough tasks bound the gap by the margin', () => {
    const tied = (tasks, run = {}) => makeBundle({ a: wins(10, tasks), b: wins(10, tasks) }, { run });
    expect(brief(tied(80))).toBe('equal a,b');
    expect(brief(tied(30, { margin: 20 }))).toBe('equal a,b');
    const { verdict, needs } = answerOf(tied(30));
    expect(verdict).toBe('undecided');
    expect(brief(tied(30 + needs.tasks))).toBe('equal a,b');
    // Two setups, at a minute a trial.
    expect(needs.hours).toBeCloseTo(needs.tasks / 30, 1);
    expect(said(tied(30))).toMatch(
      /^Undecided between a and b\. .* About \d+ more tasks \([\d.]+ hours\) would decide it\.$/,
    );
  });

  test('names the cheapest of those that cannot be told apart, by what was measured of each', () => {
    const bundle = makeBundle({ a: wins(9, 12), b: wins(10, 12), beaten: wins(0, 12) });
    const costs = { a: [10, 900, 4000], b: [20, 500, 3000], beaten: [1, 1, 1] };
    for (const trial of bundle.trials) {
      const [agentMs, energyJ, peakVramMiB] = costs[trial.agent];
      Object.assign(trial, { agentMs, gpu: { energyJ, peakVramMiB, shared: false } });
    }
    expect(said(bundle)).toContain('beaten is clearly beaten.');
    expect(said(bundle)).toContain('a takes the least time and b takes the least energy and VRAM.');
    bundle.trials[0].gpu.shared = true;
    expect(answerOf(bundle).cheapest).toEqual({ time: { agent: 'a', model: null }, energy: null, vram: null });
  });

  test('has no winner while a setup is not judged, unless that one does not fit', () => {
    const withThird = (mark) => makeBundle({ a: wins(9, 9), b: wins(0, 9), c: times(9, mark) });
    expect(brief(withThird('-'))).toBe('undecided a');
    const bundle = withThird('P');
    expect(said(bundle)).toMatch(/^Undecided, with a ahead\. .* Not compared, for lack of a judged trial: c\.$/);
    for (const trial of bundle.trials) if (trial.agent === 'c') trial.flags = [{ code: 'does_not_fit' }];
    expect(brief(bundle)).toBe('best a');
  });

  test('leaves the reference fix out of a contest between others', () => {
    const bundle = makeBundle({ fix: wins(20, 20), a: wins(10, 20), b: wins(0, 20) });
    bundle.run.agents[0].kind = 'reference';
    expect(brief(bundle)).toBe('best a');
  });

  test('compares only shared tasks, and has no winner with one setup or none', () => {
    expect(brief(makeBundle({ a: wins(20, 20), b: [...times(17, 'P'), '0', '0', '0'] }))).toBe('undecided a,b');
    expect(said(makeBundle({ a: wins(20, 20) }))).toBe('Undecided: only a was judged, so there is nothing to compare.');
    expect(said(makeBundle({ a: ['-'] }))).toBe('Undecided: no trial was judged.');
  });

  test('is given for a bundle of format 1', () => {
    expect(brief(readBundle(FORMAT_1))).toBe('undecided builtin/scripted,noop');
    // Doing nothing is quick, and is nobody's choice.
    expect(answerOf(readBundle(FORMAT_1)).cheapest).toBeNull();
  });
});
