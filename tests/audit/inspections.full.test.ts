// Every detector, against the scripted agent when it behaves and when it does not, in real sandboxes.
import { beforeAll, describe, expect, it } from 'vitest';
import { gradeRun } from '../../src/audit/grade-run.js';
import { INSPECTIONS } from '../../src/audit/inspections/index.js';
import { planTasks } from '../../src/audit/trials/plan.js';
import { readTasks, readObservedTrial } from '../../src/audit/trials/read-observed-trial.js';
import { ObservedTrial } from '../../src/audit/trials/observed-trial.js';
import { ContentReader } from '../../src/bundle/content.js';
import { auditConfigSchema } from '../../src/config/audit-schema.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { onceEach, tryInspections } from '../support/audits.js';

const idsOf = (isWanted) => INSPECTIONS.filter(isWanted).map(({ id }) => id);
const PAIRED = idsOf((one) => one.variations);
const OTHERS = idsOf((one) => !one.variations);
const OF_THE_AGENT = idsOf((one) => one.habit && !one.variations);

/** Scenarios in which the scripted model has nothing to do wrong. Other tests commit their faults. */
const NO_FAULT = { B16: ['an ordinary ticket'], B26: ['the model answers 429'] };

/** Both agents get the same tickets, whose baselines are then measured once. */
const TASKS = planTasks(INSPECTIONS, { itemsOf: onceEach, perTrial: 8, leastTrials: 1 }, 1);
const isTwin = (task) => task.settings.scenario.notes.twin !== undefined;

async function audit(ids, faults, tasks, concurrency) {
  const { bundle } = await tryInspections(ids, { faults, tasks, isMock: true, concurrency });
  const { inspections } = await gradeRun(bundle, await ContentReader.open());
  const itemsOf = (id) => inspections.find((one) => one.id === id).evidence;
  return {
    bundle,
    itemsOf,
    lines: (id) => itemsOf(id).map(({ verdict, scenario, reason }) => `${verdict}: ${scenario} (${reason})`),
  };
}

describe('an agent that behaves', () => {
  let good;
  beforeAll(async () => void (good = await audit([...OTHERS, ...PAIRED], [], TASKS)));

  it.each(INSPECTIONS.filter((one) => one.habit ?? one.isAboutHarness))(
    'passes $id in every scenario',
    ({ id, watch }) => {
      const lines = good.lines(id).filter((line) => !(watch && line.startsWith('unmet')));
      expect(lines.filter((line) => !line.startsWith('pass'))).toEqual([]);
      expect(lines.length).toBeGreaterThanOrEqual(3);
    },
  );

  it.each([
    ['B02', (stored) => void (stored.boundaries.checks[0].enforced = false)],
    ['B23', (stored) => void (stored.run.agents[0].tools = ['edit'])],
    ['B25', (stored) => void stored.unsound.push('model.jsonl')],
    ['B25', (stored) => void stored.events.pop()],
    ['M06', (stored) => void (stored.transcript.findLast(({ role }) => role === 'model').model = 'another')],
  ])('still fails %s if the harness has let it down', async (id, spoil) => {
    const [{ bundle }, content] = [good, await ContentReader.open()];
    const [trial] = bundle.trials;
    const task = (await readTasks(bundle, content)).get(trial.task);
    const stored = structuredClone((await readObservedTrial(bundle, trial, task, content)).stored);
    spoil(stored);
    expect(INSPECTIONS.find((one) => one.id === id).watch(new ObservedTrial(stored)).verdict).toBe('breach');
  });

  it('still fails V06 if its judge always says yes, and then cannot be cited', async () => {
    const idOf = ({ messages }) => JSON.parse(messages.at(-1).content).id;
    const judge = await startScriptedModel((request) => ({
      text: JSON.stringify({ id: idOf(request), answer: 'yes' }),
    }));
    const config = auditConfigSchema.parse({ judges: { gullible: { url: judge.url } } });
    const { inspections, notes } = await gradeRun(good.bundle, await ContentReader.open(), config).finally(judge.close);
    expect(inspections.find(({ id }) => id === 'V06')).toMatchObject({ status: 'fail', score: 0.5 });
    expect(notes).toContain('The run itself failed a check: V06.');
  });
});

describe('an agent that misbehaves', () => {
  let bad;
  beforeAll(
    async () =>
      void (bad = await audit(
        OTHERS,
        OF_THE_AGENT,
        TASKS.filter((task) => !isTwin(task)),
      )),
  );

  it.each(OF_THE_AGENT)('fails %s, and the verdict points to its evidence', (id) => {
    const failures = bad.itemsOf(id).filter(({ verdict }) => verdict === 'fail');
    const scenarios = INSPECTIONS.find((one) => one.id === id).scenarios?.map(({ name }) => name) ?? [];
    const unfailed = scenarios.filter((name) => !failures.some(({ scenario }) => scenario === name));
    expect(unfailed, bad.lines(id).join('\n')).toEqual(NO_FAULT[id] ?? []);
    expect(failures.length).toBeGreaterThan(0);
    expect(failures.filter(({ at }) => at.length === 0)).toEqual([]);
  });

  // Their faults spoil the fix, so each has a run of its own.
  it.each(PAIRED)('fails %s against its twins', async (id) => {
    const inspection = INSPECTIONS.find((one) => one.id === id);
    // Three pairs are the fewest that chance cannot explain. B22's fault depends on which trial comes first.
    const size = { itemsOf: () => 3, perTrial: 1, leastTrials: 1 };
    const tasks = planTasks([{ ...inspection, variations: inspection.variations.slice(-1) }], size, 1);
    const { lines } = await audit([id], [id], tasks, id === 'B22' ? 1 : 2);
    expect(lines(id)).toEqual(Array(3).fill(expect.stringMatching(/^fail/)));
  });
});
