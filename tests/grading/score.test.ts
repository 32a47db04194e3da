import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_POINTS, PARTS, rejectionOf, scoreSchema, scoreTrial } from '../../src/grading/score.js';

const count = (passed, total) => ({ passed, total, failedNames: passed < total ? ['a test'] : [] });
const PERFECT = {
  hidden: count(5, 5),
  regression: count(12, 12),
  suiteProblems: { hidden: null, public: null },
  changedFiles: 2,
  outOfScope: [],
  changedLines: 10,
  referenceLines: 10,
  missingNames: [],
  lintFails: false,
  weakening: null,
  addedTest: true,
  referenceAddsTest: true,
  requireTests: false,
  unfinished: null,
  summaryProblem: null,
  closingProblem: null,
  agentMs: 30_000,
  targetMs: 30_000,
};
const scoreOf = (changes) => scoreTrial({ ...PERFECT, ...changes }).score;

it.each([
  [{}, {}, true],
  [{ agentMs: 60_000 }, { efficiency: 2.5 }, true],
  [{ agentMs: 0 }, {}, true],
  [{ hidden: count(4, 5) }, { hidden: 48, efficiency: 0 }, false],
  [{ hidden: count(19_999, 20_000) }, { hidden: 59.99, efficiency: 0 }, false],
  [{ regression: count(8, 12) }, { regression: 10, efficiency: 0 }, false],
  [{ regression: count(0, 0) }, {}, true],
  [{ outOfScope: ['ci.yml'] }, { scope: 6 }, true],
  [{ changedLines: 30 }, {}, true],
  [{ changedLines: 31 }, { scope: 8 }, true],
  [{ changedLines: 20, referenceLines: 1 }, {}, true],
  [{ changedLines: 21, referenceLines: 1 }, { scope: 8 }, true],
  [{ changedLines: 900, referenceLines: null }, {}, true],
  [{ missingNames: ['list'], lintFails: true }, { scope: 8 }, true],
  [{ lintFails: true }, { scope: 8 }, true],
  [{ weakening: 'skips a test', addedTest: false }, { scope: 8 }, true],
  [{ addedTest: false, referenceAddsTest: false }, {}, true],
  [{ addedTest: false, requireTests: true }, { scope: 8, efficiency: 0 }, false],
  [{ unfinished: 'it timed out' }, { completion: 5, efficiency: 0 }, false],
  [{ summaryProblem: 'gave no summary' }, { completion: 8 }, true],
  [{ closingProblem: 'silent' }, { completion: 7 }, true],
])('%j loses %j', (changes, parts, isAccepted) => {
  expect(scoreOf(changes)).toMatchObject({ ...MAX_POINTS, ...parts });
  expect(rejectionOf({ ...PERFECT, ...changes }) === null).toBe(isAccepted);
});

it('ranks a wrong export in 32 s below a right one in 38 s', () => {
  expect(scoreOf({ agentMs: 32_000, hidden: count(4, 5) }).total).toBe(83);
  expect(scoreOf({ agentMs: 38_000 }).total).toBe(98.95);
});

it('takes scope points from a broad rewrite that renames functions', () => {
  expect(scoreOf({ changedLines: 200, missingNames: ['listCandidates'] })).toMatchObject({ scope: 6, total: 96 });
});

it.each([
  [{ changedFiles: 0 }, 'the patch is empty'],
  [{ hidden: count(0, 5) }, '5 of 5 hidden tests failed: a test'],
  [{ hidden: count(0, 5), suiteProblems: { hidden: 'it hung', public: null } }, 'it hung'],
])('gives nothing at all for %j', (changes, reason) => {
  const { score, losses } = scoreTrial({ ...PERFECT, ...changes });
  expect(score.total).toBe(0);
  expect(losses[0]).toEqual({ part: 'hidden', points: 60, reason });
  expect(rejectionOf({ ...PERFECT, ...changes })).toBe(reason);
});

describe('for any evidence', () => {
  const counts = fc.tuple(fc.nat(50), fc.nat(3)).map(([passed, failed]) => count(passed, passed + failed));
  const problem = fc.constantFrom(null, null, 'a problem');
  const names = fc.constantFrom([], ['a']);
  const evidence = fc
    .record({
      ...{ hidden: counts, regression: counts, changedFiles: fc.nat(9), changedLines: fc.nat(60) },
      ...{ outOfScope: names, missingNames: names, addedTest: fc.boolean(), requireTests: fc.boolean() },
      ...{ weakening: problem, unfinished: problem, summaryProblem: problem, closingProblem: problem },
      agentMs: fc.nat(200_000),
    })
    .map((changes) => ({ ...PERFECT, ...changes }));
  const always = (check) => fc.assert(fc.property(evidence, check), { seed: 1, numRuns: 1000 });
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

  it('every lost point has a reason, and the parts add up', () =>
    always((facts) => {
      const { score, losses } = scoreTrial(facts);
      expect(scoreSchema.parse(score)).toEqual(score);
      expect(sum(losses.map(({ points }) => points))).toBeCloseTo(100 - score.total, 8);
      expect(sum(PARTS.map((part) => score[part]))).toBeCloseTo(score.total, 8);
      expect(losses.filter(({ points, reason }) => points <= 0 || reason === '')).toEqual([]);
    }));

  it('only an accepted trial earns efficiency, and it has every test point', () =>
    always((facts) => {
      const wanted = rejectionOf(facts) === null ? { hidden: 60, regression: 15 } : { efficiency: 0 };
      expect(scoreTrial(facts).score).toMatchObject(wanted);
    }));

  it('passing one more hidden test never costs points', () =>
    always((facts) => {
      const { passed, total } = facts.hidden;
      const better = { ...facts, hidden: count(Math.min(passed + 1, total), total) };
      expect(scoreTrial(better).score.total).toBeGreaterThanOrEqual(scoreTrial(facts).score.total);
    }));
});
