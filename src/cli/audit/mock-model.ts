import { scriptedAgent } from '../../audit/mock/agent.js';
import { MOCK_FAULTS } from '../../audit/mock/mock.js';
import { EXIT } from '../../common/errors.js';
import { startScriptedModel } from '../../models/scripted.js';

/** Serves until it is stopped. */
export async function serveMockModel(port: string): Promise<number> {
  await startScriptedModel(scriptedAgent(MOCK_FAULTS), Number(port));
  return EXIT.done;
}
