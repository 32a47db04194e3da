import picocolors from 'picocolors';
import { expect, it } from 'vitest';
import { warningsAbout } from '../../src/stats/compare-warnings.js';
import { wholeRun } from '../../src/stats/side.js';
import { summarize } from '../../src/stats/summary.js';
import { renderRun } from '../../src/report/run-view.js';
import { makeBundle } from '../support/bundles.js';

/** One accepted trial, three failed and one excluded. All but the last two failures have the flag. */
function bundleWith(code) {
  const bundle = makeBundle({ doubted: ['1', '0', 'P', '0', '0'], plain: ['1', '1', '1', '1', '0'] });
  for (const trial of bundle.trials.slice(0, 3)) trial.flags = [{ code }];
  return bundle;
}
const textOf = (bundle) => renderRun(bundle, { colors: picocolors.createColors(false), width: Infinity });

it.each(['blame_uncertain', 'context_truncated', 'tool_call_as_text'])('%s gives the rate both ways', (code) => {
  const [plain, doubted] = summarize(bundleWith(code)).setups;
  expect(doubted).toMatchObject({ counted: 4, acceptance: 1 / 4, uncertain: { trials: 1, acceptance: 1 / 3 } });
  expect(plain).not.toHaveProperty('uncertain');
});

it('shows both rates in the closing table, and tells a comparison', () => {
  const bundle = bundleWith('blame_uncertain');
  expect(textOf(bundle)).toMatch(/Blame uncertain +Rate without them.*\n.*plain.* 0 +80%.*\n.*doubted.* 1 +33%/);
  expect(warningsAbout([wholeRun(bundle)], [wholeRun(bundleWith('hygiene'))], ['A', 'B'])).toContain(
    "Counted as failed, though the fault may not be the agent's: 1 of 10 trials in A.",
  );
});

it('raises no doubt for other flags, or for a broken rule', () => {
  expect(textOf(bundleWith('hygiene'))).not.toContain('uncertain');
  const bundle = bundleWith('context_truncated');
  bundle.trials[1].outcome = 'unsafe';
  expect(summarize(bundle).setups.some((setup) => 'uncertain' in setup)).toBe(false);
});
