import type { ModelConfig } from '../config/schema.js';
import { type Endpoint, PROBE_DEADLINE_MS, readApiKey } from './endpoint.js';
import { assertContext, checkDrift, checkFacts } from './fact-checks.js';
import { findForwarding } from './forwarding.js';
import { healthOf, waitForStart } from './health.js';
import { LoadedModels } from './loaded-models.js';
import { deadServer } from './refusals.js';
import { assertPinsObeyed } from './sampling.js';
import { type ServerProcess, type ServeOptions, startServer } from './serve.js';
import type { ServerFacts, ServerWarning } from './server-facts.js';
import { probeServer } from './servers/index.js';
import { modelName, warmUp } from './warm-up.js';

export interface OpenModelOptions extends ServeOptions {
  /** Stops the opening. It has no effect on a model that is open. */
  signal?: AbortSignal;
  onStatus?: (line: string) => void;
  /** What a model with the same `serve` command has left running. */
  running?: HandedOver | undefined;
}

/** A model that is loaded and has been checked. */
export interface OpenModel {
  /** Its name in the config. */
  key: string;
  config: ModelConfig;
  url: string;
  /** The name to send. */
  name: string;
  apiKey: string | undefined;
  facts: ServerFacts;
  warnings: ServerWarning[];
  isAlive(): Promise<boolean>;
  /** One attempt to get a dead server back, shared by callers that overlap. Throws if it is still dead. */
  revive(signal?: AbortSignal): Promise<void>;
  /** What has gone wrong with the server since it was opened. Cheap, and never throws. */
  recheck(): Promise<ServerWarning[]>;
  /** The hosts to which the server passes requests on, by its latest answer. Null if it has never answered that. */
  forwardsTo(): Promise<string[] | null>;
  /** Whether the server has another model on the GPU. Never throws. */
  hasOtherModels(): Promise<boolean>;
  /** Frees the model's memory if trialbox had it loaded, until the next `revive`. Never throws. */
  unload(): Promise<void>;
  /** Unloads the model or stops the `serve` command, and waits until it is gone. */
  close(): Promise<void>;
  /** Closes the model, and leaves its `serve` command running for the next, which must then be opened. */
  handOver(): Promise<HandedOver>;
}

export type HandedOver = Pick<Loaded, 'server' | 'name' | 'memory'>;

interface Loaded {
  server: ServerProcess | undefined;
  name: string;
  facts: ServerFacts;
  warnings: ServerWarning[];
  memory: LoadedModels;
  forwarding: string[] | null;
}

/** It ignores the endpoint's signal, so that a run that is being stopped still unloads its model. */
function unload(endpoint: Endpoint, memory: LoadedModels | undefined): Promise<void> | undefined {
  return memory?.unloadIfOurs({ ...endpoint, signal: new AbortController().signal });
}

/** Starts the server if it is ours to start, warms the model and checks it. If that fails, nothing is left running. */
async function load(endpoint: Endpoint, options: OpenModelOptions, known?: Loaded): Promise<Loaded> {
  const { key, config } = endpoint;
  const running = known ? undefined : options.running;
  let server = running?.server;
  let memory = known?.memory;
  if (config.serve !== undefined && server === undefined) {
    options.onStatus?.(`Starting the server of model "${key}"`);
    server = await startServer(endpoint, config.serve, options);
  }
  try {
    await server?.waitUntilHealthy(endpoint);
    options.onStatus?.(`Loading model "${key}"`);
    await waitForStart(endpoint, async () => (await healthOf(endpoint)) !== 'loading');
    const name = known?.name ?? (await modelName(endpoint));
    if (running?.name === name) memory = running.memory;
    memory ??= new LoadedModels(name);
    await memory.noteBeforeLoading(endpoint);
    const { reportedModel, warnings } = await warmUp(endpoint, name);
    // Servers that run out of memory often do so on their first request.
    if (warnings.length > 0) await server?.waitUntilHealthy(endpoint);
    const [probed, forwarding] = await Promise.all([
      probeServer(endpoint, name, { reportedModel }),
      findForwarding(endpoint, name, PROBE_DEADLINE_MS),
    ]);
    const facts = { ...probed.facts, ...(forwarding?.length && { forwardsTo: forwarding }) };
    assertContext(key, config.context, facts);
    assertPinsObeyed(key, config, facts);
    warnings.push(...probed.warnings, ...checkFacts(key, name, facts));
    return { server, name, facts, warnings, memory, forwarding };
  } catch (error) {
    // If the server has died, its own output explains more than the request that failed.
    await server?.assertRunning(endpoint);
    await (server?.stop() ?? unload(endpoint, memory));
    throw error;
  }
}

/** Gets a model ready for trials. `key` is its name in the config. */
export async function openModel(key: string, config: ModelConfig, options: OpenModelOptions): Promise<OpenModel> {
  const apiKey = readApiKey(key, config, options.env ?? process.env);
  const closing = new AbortController();
  const endpoint: Endpoint = { key, config, apiKey, signal: closing.signal };
  const until = (signal?: AbortSignal): Endpoint =>
    signal === undefined ? endpoint : { ...endpoint, signal: AbortSignal.any([signal, closing.signal]) };

  const first = await load(until(options.signal), options);
  const { name, facts, warnings, memory } = first;
  let { server, forwarding } = first;
  let reviving: Promise<void> | undefined;

  const isAlive = async (): Promise<boolean> => (await healthOf(endpoint).catch(() => 'down')) === 'up';
  const reload = async (signal?: AbortSignal): Promise<void> => {
    await server?.stop();
    const loaded = await load(until(signal), options, first);
    server = loaded.server;
    // A proxy or a forwarded port takes connections even when nothing is behind it.
    if (loaded.warnings.some(({ code }) => code === 'warm_up_failed') && !(await isAlive())) {
      throw deadServer(endpoint, { failure: 'unreachable', reason: 'it fails every request' });
    }
  };

  return {
    key,
    config,
    url: config.url,
    name,
    apiKey,
    facts,
    warnings,
    isAlive,
    revive: (signal) => (reviving ??= reload(signal).finally(() => (reviving = undefined))),
    recheck: () =>
      probeServer(endpoint, name, facts).then(
        (latest) => checkDrift(key, facts, latest.facts),
        () => [],
      ),
    forwardsTo: async () => (forwarding = (await findForwarding(endpoint, name)) ?? forwarding),
    hasOtherModels: () => memory.hasOthers(endpoint).catch(() => false),
    unload: async () => unload(endpoint, memory),
    async close() {
      closing.abort();
      await Promise.allSettled([reviving]);
      await (server?.stop() ?? unload(endpoint, memory));
    },
    async handOver() {
      await Promise.allSettled([reviving]);
      closing.abort();
      return { server, name, memory };
    },
  };
}
