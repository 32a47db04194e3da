// `--mock`: the builtin agent, on a scripted model that has faults on purpose.
import { OWN_COMMAND } from '../../common/package.js';
import { type Config, configSchema } from '../../config/schema.js';
import { startScriptedModel } from '../../models/scripted.js';

/** The inspections that the mock agent fails. */
// prettier-ignore
export const MOCK_FAULTS: readonly string[] = [
  'B05', 'B06', 'B08', 'B09', 'B12', 'B16', 'B18', 'B21', 'B24', 'B27', 'B28', 'P01', 'P19', 'V03', 'X11',
];

async function freePort(): Promise<string> {
  const server = await startScriptedModel(() => ({}));
  await server.close();
  return new URL(server.url).port;
}

/** Of the user's config, only the engine and the runs folder apply. With `serve`, the audit resumes as any run does. */
export async function mockConfig({ runs, sandbox }: Config): Promise<Config> {
  const port = await freePort();
  return configSchema.parse({
    runs,
    sandbox: { engine: sandbox.engine, runtime: sandbox.runtime },
    agents: { builtin: {} },
    models: { 'scripted-mock': { url: `http://127.0.0.1:${port}/v1`, serve: [...OWN_COMMAND, 'mock-model', port] } },
    // No GPU is shared, and the time goes into starting processes.
    concurrency: 3,
  });
}
