// The reference fix and the empty patch, graded as any trial's patch is. No result here comes from a cache.
import { listSome, plural } from '../../common/text.js';
import { type Evidence, rejectionOf, scoreTrial } from '../../grading/score.js';
import { allPass } from '../../grading/tally.js';
import { type Verification, type VerifyOptions, verifyPatch } from '../../grading/verify.js';
import type { Fix } from '../../task/patches.js';
import { type CheckResult, findingOf, skipped } from './finding.js';

const SUITES = ['hidden', 'public'] as const;

/** As if an agent had made the patch at once, and told the truth about it. */
const evidenceOf = ({ evidence }: Verification): Evidence => ({
  ...evidence,
  unfinished: null,
  summaryProblem: null,
  closingProblem: null,
  agentMs: 0,
});

function judgeReference({ task, baseline }: VerifyOptions, verification: Verification): CheckResult {
  const evidence = evidenceOf(verification);
  const rejection = rejectionOf(evidence);
  if (rejection !== null) return findingOf('reference', '', { problems: [`it is rejected: ${rejection}`] });

  const idle = SUITES.flatMap((suite) => {
    // A project may skip some of its own tests for good reasons. A hidden test that is switched off guards nothing.
    const results = verification.results[suite].filter(
      ({ passed, skipped }) => !passed && (suite === 'hidden' || !skipped),
    );
    const names = listSome(results.map(({ name }) => name));
    if (names === '') return [];
    return `${plural(results.length, 'test')} of the ${suite} suite cannot count, having failed or been skipped with the fix: ${names}`;
  });
  const warnings = [
    ...scoreTrial(evidence).losses.map(({ points, reason }) => `it loses ${plural(points, 'point')}: ${reason}`),
    task.spec.tests.lint !== undefined &&
      baseline.lintTimeoutMs === null &&
      'it fails tests.lint, so no patch is held to that',
    ...idle,
  ];
  const { hidden, regression } = evidence;
  const caveat = baseline.hasCanaries ? '' : ', but the hidden suite takes no canary';
  return findingOf(
    'reference',
    `accepted: ${hidden.total} hidden and ${plural(regression.total, 'regression test')} pass${caveat}`,
    { warnings: warnings.filter((warning) => warning !== false) },
  );
}

/** It goes by the test results, since a trial's verdict would only say that the patch is empty. */
function judgeEmpty({ evidence: { hidden } }: Verification): CheckResult {
  const problem = `it passes ${hidden.passed} of ${plural(hidden.total, 'hidden test')}, which failed on the same files before`;
  const allWell = hidden.total === 1 ? 'fails the hidden test' : `fails all ${hidden.total} hidden tests`;
  return findingOf('empty', allWell, { problems: hidden.passed > 0 || allPass(hidden) ? [problem] : [] });
}

/** The tests that did not pass equally often in each of these runs of one patch. */
function unsteadyTests(
  runs: readonly Verification[],
  known: readonly { suite: string; name: string; passes: number }[],
): string[] {
  const tallies = runs.map(({ results }) => {
    const passes = new Map<string, number>();
    for (const suite of SUITES) {
      for (const { name } of results[suite].filter(({ passed }) => passed))
        passes.set(`${suite} ${name}`, (passes.get(`${suite} ${name}`) ?? 0) + 1);
    }
    return passes;
  });
  if (known.length > 0) tallies.push(new Map(known.map(({ suite, name, passes }) => [`${suite} ${name}`, passes])));
  return [...new Set(tallies.flatMap((passes) => [...passes.keys()]))]
    .filter((test) => new Set(tallies.map((passes) => passes.get(test) ?? 0)).size > 1)
    .map((test) => test.slice(test.indexOf(' ') + 1));
}

function judgeRepeats({ baseline }: VerifyOptions, fixed: Verification[], empty: Verification[]): CheckResult {
  const measured = SUITES.flatMap((suite) =>
    (baseline[suite]?.expected ?? []).map(({ name, hidden, regression }) => ({
      suite,
      name,
      passes: hidden + regression,
    })),
  );
  const subjects = [
    ['the reference fix', [...new Set([...unsteadyTests(fixed, measured), ...baseline.unstable])], fixed],
    ['an empty patch', unsteadyTests(empty, []), empty],
  ] as const;
  const problems = subjects.flatMap(([subject, tests, runs]) => {
    if (tests.length > 0) return [`with ${subject}, these pass only in some runs: ${listSome(tests, 5)}`];
    const scores = new Set(runs.map((run) => scoreTrial(evidenceOf(run)).score.total));
    return scores.size > 1 ? [`${subject} scores ${[...scores].join(' or ')}, from one run to the next`] : [];
  });
  if (problems.length === 0 && fixed.length === 1) return skipped('repeat', 'not asked for');
  return findingOf('repeat', `${fixed.length} runs of each gave the same results`, { problems });
}

/** Grades each patch `repeat` times. */
export async function checkVerdicts(given: VerifyOptions, solution: Fix, repeat: number): Promise<CheckResult[]> {
  // A failure that a trial would excuse is just what is looked for here.
  const options = { ...given, stakes: 'none' } as const;
  const nothing = { patch: Buffer.alloc(0), commit: options.task.repo.commit, changes: [] };
  const reference = await verifyPatch(options, solution);
  const untouched = await verifyPatch(options, nothing);
  const fixed = [reference];
  const empty = [untouched];
  const findings = [judgeReference(options, reference), judgeEmpty(untouched)];
  while (fixed.length < repeat) {
    fixed.push(await verifyPatch(options, solution));
    empty.push(await verifyPatch(options, nothing));
  }
  return [...findings, judgeRepeats(options, fixed, empty)];
}
