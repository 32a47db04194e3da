import { HostError, InputError, messageOf } from '../common/errors.js';
import { ENGINE_NAMES, type EngineName } from '../config/schema.js';
import type { Engine } from './engine.js';

/** Each throws an error that says why the engine cannot be used, and how to cure that. */
const ENGINES: Record<EngineName, (ociRuntime: string | undefined) => Promise<Engine>> = {
  docker: async (ociRuntime) => (await import('./container-engine.js')).openContainerEngine('docker', ociRuntime),
  podman: async (ociRuntime) => (await import('./container-engine.js')).openContainerEngine('podman', ociRuntime),
  bubblewrap: async (ociRuntime) => (await import('./bubblewrap.js')).openBubblewrap(ociRuntime),
};

/** `auto` takes the first engine that opens and passes `tryOut`. There is no unsandboxed mode to fall back on. */
export async function openEngine(
  choice: EngineName | 'auto',
  ociRuntime?: string,
  tryOut?: (engine: Engine) => Promise<unknown>,
): Promise<Engine> {
  if (process.platform !== 'linux')
    throw new HostError('Sandboxes need Linux.', 'Run trialbox in a Linux VM or WSL 2.');
  const reasons: string[] = [];
  for (const name of choice === 'auto' ? ENGINE_NAMES : [choice]) {
    try {
      const engine = await ENGINES[name](ociRuntime);
      await tryOut?.(engine);
      return engine;
    } catch (error) {
      // A task that is at fault would be so on every engine.
      if (error instanceof InputError && (choice !== 'auto' || name !== 'bubblewrap')) throw error;
      reasons.push(`  ${name}: ${messageOf(error).replaceAll('\n', ' ')}`);
    }
  }
  const problem = choice === 'auto' ? 'No sandbox engine works on this host.' : `The ${choice} engine cannot be used.`;
  throw new HostError(problem, reasons.join('\n'));
}
