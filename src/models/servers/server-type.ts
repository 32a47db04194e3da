import type { z } from 'zod';
import type { ListedModel } from '../model-list.js';
import type { ServerFacts, ServerKind, ServerWarning } from '../server-facts.js';

/** All that a probe may know and do. */
export interface Probe {
  /** The model's name in requests. */
  name: string;
  /** The model's name in replies. */
  reportedModel: string | null;
  /** What `/v1/models` lists. */
  listed: readonly ListedModel[];
  /** Reads a path beside `/v1`, with a deadline. Null unless the answer fits `schema`. */
  get: <T>(path: `/${string}`, schema: z.ZodType<T>) => Promise<T | null>;
}

export interface ProbedFacts extends Partial<Omit<ServerFacts, 'kind' | 'reportedModel'>> {
  /** Problems that only this kind of server can tell of. */
  warnings?: ServerWarning[];
}

/** Whole sentences that tell the user what to do on one kind of server. */
export interface Cures {
  context: (tokens: number) => string;
  toolCalls: string;
  swap: string;
  offload: string;
}

export interface ServerType {
  kind: ServerKind;
  /** Null if the server is of another kind. */
  probe: (probe: Probe) => Promise<ProbedFacts | null> | ProbedFacts | null;
  cures?: Partial<Cures>;
}
