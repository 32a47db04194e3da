import { type Endpoint, ask, besideApi, bodyOf } from '../endpoint.js';
import { listModels } from '../model-list.js';
import { NO_FACTS, type ServerFacts, type ServerKind, type ServerWarning } from '../server-facts.js';
import { llamaCpp } from './llama-cpp.js';
import { lmStudio } from './lm-studio.js';
import { ollama } from './ollama.js';
import { other } from './other.js';
import type { Client, Cures, ServerProbe, SamplingQuirks, ServerType } from './server-type.js';
import { trialbox } from './trialbox.js';
import { vllm } from './vllm.js';

/** The first that knows a server decides its kind. Ollama is late because other servers imitate its routes. */
export const SERVER_TYPES: readonly ServerType[] = [trialbox, vllm, llamaCpp, lmStudio, ollama, other];

const GENERAL_CURES: Cures = {
  context: (tokens) => `Give the server a context of at least ${tokens} tokens.`,
  toolCalls: "Turn on the server's tool-call parser, with the chat template that suits the model.",
  swap: 'Keep one model behind this URL and name until the run ends.',
  offload: 'Choose a smaller quantisation or context, or free VRAM.',
};

export function curesFor(kind: ServerKind): Cures {
  return { ...GENERAL_CURES, ...SERVER_TYPES.find((type) => type.kind === kind)?.cures };
}

const NO_QUIRKS: SamplingQuirks = { imposed: {}, ignored: [], ignoredInResponses: [], cure: () => '' };

export function samplingQuirksOf(kind: ServerKind): SamplingQuirks {
  return SERVER_TYPES.find((type) => type.kind === kind)?.sampling ?? NO_QUIRKS;
}

export function clientOf(endpoint: Endpoint): Client {
  return {
    get: async (path, schema) => bodyOf(await ask(endpoint, besideApi(endpoint, path)), schema),
    post: async (path, body, schema) => bodyOf(await ask(endpoint, besideApi(endpoint, path), { body }), schema),
  };
}

/**
 * Asks the server what it is and what it runs. With a `kind`, only that kind's routes are tried. With
 * `isQuick`, nothing is posted: Ollama reads a model's whole header to answer that.
 */
export async function probeServer(
  endpoint: Endpoint,
  name: string,
  { reportedModel, kind, isQuick }: { reportedModel: string | null; kind?: ServerKind; isQuick?: boolean },
): Promise<{ facts: ServerFacts; warnings: ServerWarning[] }> {
  const probe: ServerProbe = {
    name,
    reportedModel,
    listed: (await listModels(endpoint)).models ?? [],
    ...clientOf(endpoint),
    ...(isQuick && { post: () => Promise.resolve(null) }),
  };
  for (const type of SERVER_TYPES.filter((type) => kind === undefined || type.kind === kind)) {
    const found = await type.probe(probe);
    if (found === null) continue;
    const { warnings = [], ...facts } = found;
    return { facts: { ...NO_FACTS, ...facts, kind: type.kind, reportedModel }, warnings };
  }
  return { facts: { ...NO_FACTS, reportedModel }, warnings: [] };
}
