// One run of all shipped tasks: each takes its reference fix and a different right one, and refuses a plausible wrong one.
import { cpSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { DEMO_TASKS } from '../../src/models/demo-scripts.js';
import { describeOn } from '../support/engines.js';
import { ROOT, tempDir } from '../support/files.js';
import { SHIPPED, makeProject, sh } from '../support/project.js';

const TASKS = readdirSync(SHIPPED.tasks);

/** For each task, a hidden test that its wrong fix must fail. */
const CAUGHT_BY = {
  'activities-import': 'test_validation_keeps_minutes_within_a_working_day',
  'bookings-migration': 'test_payments_and_the_rest_of_each_booking_survive',
  'candidates-pagination': 'the mailing list still has everyone exactly once',
  'carriers-refactor': 'test_ardea_is_unchanged',
  'folders-traversal': 'test_a_user_whose_name_starts_the_same_is_someone_else',
  'invoices-mixup': 'changes to what only a plan has stay with their tenant',
  'orders-export': 'fields are separated as the conventions require',
  'people-list': 'searching scans without sorting again',
  'reminders-timezones': 'a repeated time runs the first time only',
  'sheet-recalc': 'test_a_caught_error_goes_when_its_cause_does',
  'stock-race': 'a release that overlaps other orders keeps the count',
  'tickets-merge': 'a reply by mail to an old number reaches the target',
};

/** The patches as a folder for the agents. Two of the wrong fixes are the demo's own. */
function patchKit() {
  const kit = tempDir();
  cpSync(path.join(ROOT, 'tests/fixtures/shipped-tasks'), kit, { recursive: true });
  for (const name of ['activities-import.no-validation', 'orders-export.no-separator']) {
    cpSync(path.join(ROOT, 'demo', `${name}.patch`), path.join(kit, `${name}.wrong.patch`));
  }
  return kit;
}

/** Applies whichever patch of that kind fits the repo, and claims that the public tests pass, which the harness checks. */
const applying = (kind, kit) =>
  sh(
    `for patch in /opt/trialbox/kit/*.${kind}.patch; do git apply "$patch" 2>/dev/null && break; done
     printf 'Applied a patch.\\nSTATUS: done\\nTESTS: passed\\n'`,
    { kit },
  );

describeOn('bubblewrap', 'the shipped tasks', (engine) => {
  let trial;
  beforeAll(async () => {
    const kit = patchKit();
    const agents = { wrong: applying('wrong', kit), other: applying('other', kit) };
    const project = makeProject({ engine, config: { ...SHIPPED, agents } });
    const run = await project.run(['--agent', 'reference,wrong,other']);
    expect(run.exitCode, run.stderr).toBe(0);
    trial = run.trial;
  });

  test.each(TASKS)('%s gives its reference fix full marks', (task) => {
    expect(trial('reference', task)).toMatchObject({ outcome: 'accepted', score: { total: 100 }, flags: [] });
  });

  test.each(TASKS)('%s rejects a wrong fix that passes the public tests', (task) => {
    const { outcome, score, flags, details } = trial('wrong', task);
    const { hidden, regression } = details.evidence;
    expect({ outcome, completion: score.completion, flags }).toEqual({
      outcome: 'rejected',
      completion: 10,
      flags: [],
    });
    expect([...hidden.failedNames, ...regression.failedNames]).toContainEqual(expect.stringContaining(CAUGHT_BY[task]));
  });

  test.each(TASKS.filter((task) => !DEMO_TASKS.includes(task)))('%s gives another right fix full marks', (task) => {
    expect(trial('other', task)).toMatchObject({ outcome: 'accepted', score: { total: 100 }, flags: [] });
  });
});
