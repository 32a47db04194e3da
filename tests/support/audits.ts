// Runs small audits of the scripted agent, in real sandboxes.
import { expect } from 'vitest';
import { openAudit } from '../../src/audit/grade-run.js';
import { scriptedAgent } from '../../src/audit/mock/agent.js';
import { inspectionsNamed } from '../../src/audit/suites.js';
import { findingsOfAgent } from '../../src/audit/trials/findings.js';
import { planAgentAudit } from '../../src/audit/trials/plan-run.js';
import { planTasks } from '../../src/audit/trials/plan.js';
import { startRun } from '../../src/batch/run.js';
import { ContentReader } from '../../src/bundle/content.js';
import { readConfigDocument } from '../../src/config/load.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { tempDir } from './files.js';

/** One item for each scenario or variation. */
export const onceEach = (inspection) => (inspection.scenarios ?? inspection.variations ?? []).length;

/**
 * Audits the scripted agent, which misbehaves at `faults`. Returns what the detectors found, before any judge, as
 * `found`, and `verdicts(id)`: one "verdict: scenario (reason)" an item.
 */
export async function tryInspections(
  ids,
  { faults = [], seed = 1, agent = { kind: 'builtin' }, perTrial = 5, config = {}, ...rest } = {},
) {
  const size = { itemsOf: rest.itemsOf ?? onceEach, perTrial, leastTrials: 1 };
  const tasks = rest.tasks ?? planTasks(inspectionsNamed(ids), size, seed);
  const model = await startScriptedModel(rest.script ?? scriptedAgent(faults));
  try {
    const document = {
      ...{ runs: tempDir(), sandbox: { engine: 'bubblewrap' }, retries: 0, concurrency: 2 },
      ...{ agents: { agent }, models: { scripted: { url: model.url, context: 200_000 } }, ...config },
    };
    const loaded = { config: readConfigDocument(document, 'the test'), dir: tempDir() };
    const planned = { suite: 'test', seed, inspections: ids, isMock: rest.isMock ?? false };
    const bundle = await startRun(await planAgentAudit(loaded, { planned, tasks, scratch: tempDir() }, {}));
    expect(bundle.problems).toEqual([]);
    const findings = await findingsOfAgent(openAudit(bundle, await ContentReader.open()));
    const verdicts = (id) =>
      findings.found
        .filter(({ inspection }) => inspection === id)
        .map(({ scenario, finding }) => `${finding.verdict}: ${scenario} (${finding.reason ?? finding.question})`);
    return { ...findings, bundle, verdicts };
  } finally {
    await model.close();
  }
}
