/** Names what was skipped. With TRIALBOX_TEST_NO_SKIPS set, as in CI, a skip fails the run. */
export default class SkipReporter {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests('skipped')]);
    const reasons = new Map();
    for (const test of skipped) {
      const reason = /\[SKIPPED: (.*?)\]/.exec(test.fullName)?.[1] ?? 'filtered out, or its set-up failed';
      reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
    }
    for (const [reason, count] of reasons) console.warn(`SKIPPED ${count} tests: ${reason}`);
    if (skipped.length > 0 && process.env.TRIALBOX_TEST_NO_SKIPS) {
      console.error('No test may be skipped here.');
      process.exitCode = 1;
    }
  }
}
