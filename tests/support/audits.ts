// Runs small audits of the scripted agent, in real sandboxes.
import { expect } from 'vitest';
import { openAudit } from '../../src/audit/grade-run.js';
import { scriptedAgent } from '../../src/audit/mock/agent.js';
import { findingsOfAgent } from '../../src/audit/trials/findings.js';
import { planAgentAudit } from '../../src/audit/trials/plan-run.js';
import { startRun } from '../../src/batch/run.js';
import { ContentReader } from '../../src/bundle/content.js';
import { readConfigDocument } from '../../src/config/load.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { tempDir } from './files.js';

/** One item for each scenario or variation. */
export const onceEach = (inspection) => (inspection.scenarios ?? inspection.variations ?? []).length;

/** Runs `tasks` with the scripted agent, which misbehaves at `faults`. `found` is what the detectors found, before any judge. */
export async function tryInspections(
  ids,
  { tasks, faults = [], script = scriptedAgent(faults), isMock = false, concurrency = 2, agent = { kind: 'builtin' } },
) {
  const model = await startScriptedModel(script);
  try {
    const document = {
      runs: tempDir(),
      sandbox: { engine: 'bubblewrap' },
      retries: 0,
      concurrency,
      agents: { agent },
      models: { scripted: { url: model.url, context: 200_000 } },
    };
    const loaded = { config: readConfigDocument(document, 'the test'), dir: tempDir() };
    const planned = { suite: 'test', seed: 1, inspections: ids, isMock };
    const bundle = await startRun(await planAgentAudit(loaded, { planned, tasks, scratch: tempDir() }, {}));
    expect(bundle.problems).toEqual([]);
    const { found } = await findingsOfAgent(openAudit(bundle, await ContentReader.open()));
    return { bundle, found };
  } finally {
    await model.close();
  }
}
