import { z } from 'zod';
import { samplingSchema } from '../common/sampling-settings.js';

/** What a model server says about itself and the model that it runs. Null where it does not say. */
export const serverFactsSchema = z.object({
  kind: z.enum(['llama.cpp', 'ollama', 'vllm', 'lm-studio', 'scripted', 'other']),
  version: z.string().nullable(),
  modelFile: z.string().nullable(),
  modelDigest: z.string().nullable(),
  /** The size of the weights. Absent if the server does not say. */
  modelBytes: z.int().positive().optional(),
  quantization: z.string().nullable(),
  /** The tokens that one request may really use, which is often far fewer than the model was trained for. */
  servedContext: z.int().positive().nullable(),
  /** How many conversations it holds at once. Absent if the server does not say. */
  slots: z.int().positive().optional(),
  /** Whether any part of the model runs on the CPU. */
  cpuOffload: z.boolean().nullable(),
  /** The `model` field of the warm-up reply. */
  reportedModel: z.string().nullable(),
  /** The model's own settings, which hold where a request gives none. Absent if the server tells none. */
  sampling: samplingSchema.optional(),
  /** The hosts to which the server says that it passes requests on. Absent if it names none. */
  forwardsTo: z.array(z.string()).optional(),
});

export type ServerFacts = z.output<typeof serverFactsSchema>;
export type ServerKind = ServerFacts['kind'];

/** Something about a server that may spoil the results. The message holds the cure. */
export interface ServerWarning {
  code: string;
  message: string;
}

export const NO_FACTS: Readonly<ServerFacts> = {
  kind: 'other',
  version: null,
  modelFile: null,
  modelDigest: null,
  quantization: null,
  servedContext: null,
  cpuOffload: null,
  reportedModel: null,
};

// One odd field in a server's answer costs that fact, and not the others.
export const optionalText = z.string().min(1).max(4096).nullable().catch(null);
export const optionalCount = z.int().positive().nullable().catch(null);
