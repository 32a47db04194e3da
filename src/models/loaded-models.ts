// Some servers keep several models in memory. One that trialbox had loaded must not weigh on the next one's figures.
import { now, pause } from '../common/clock.js';
import type { Endpoint } from './endpoint.js';
import { SERVER_TYPES, clientOf } from './servers/index.js';
import type { LoadedModel, ModelMemory } from './servers/server-type.js';

const UNLOAD_WITHIN_MS = 30_000;
const POLL_MS = 100;

/** What a server has in memory, as it concerns the model `name`. */
export class LoadedModels {
  private memory: ModelMemory | undefined;
  private isOurs = false;

  constructor(private readonly name: string) {}

  /** Call it before a request that may load the model. */
  async noteBeforeLoading(endpoint: Endpoint): Promise<void> {
    for (const { memory } of SERVER_TYPES) {
      const loaded = await memory?.list(clientOf(endpoint), this.name);
      if (!loaded) continue;
      this.memory = memory;
      this.isOurs ||= !loaded.some(({ isThis }) => isThis);
      return;
    }
  }

  /** Whether another model is on the GPU. */
  async hasOthers(endpoint: Endpoint): Promise<boolean> {
    return (await this.list(endpoint)).some(({ isThis, usesGpu }) => !isThis && usesGpu);
  }

  /** Waits until the model is gone. One that was there before is somebody else's, and stays. */
  async unloadIfOurs(endpoint: Endpoint): Promise<void> {
    const isLoaded = async (): Promise<boolean> => (await this.list(endpoint)).some(({ isThis }) => isThis);
    if (!this.isOurs) return;
    this.isOurs = false;
    if (!(await isLoaded()) || !(await this.memory?.unload(clientOf(endpoint), this.name))) return;
    // The server answers at once, and waits for other clients' requests before it frees the memory.
    const deadline = now() + UNLOAD_WITHIN_MS;
    while ((await isLoaded()) && now() < deadline) await pause(POLL_MS, endpoint.signal);
  }

  private async list(endpoint: Endpoint): Promise<LoadedModel[]> {
    return (await this.memory?.list(clientOf(endpoint), this.name)) ?? [];
  }
}
