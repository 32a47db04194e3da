import type { z } from 'zod';
import type { Sampling, SamplingKey } from '../../common/sampling-settings.js';
import type { ListedModel } from '../model-list.js';
import type { ServerFacts, ServerKind, ServerWarning } from '../server-facts.js';

/** Asks at a path beside `/v1`, with a deadline. The result is null unless the answer fits `schema`. */
export interface Client {
  get: <T>(path: `/${string}`, schema: z.ZodType<T>) => Promise<T | null>;
  post: <T>(path: `/${string}`, body: object, schema: z.ZodType<T>) => Promise<T | null>;
}

/** All that a probe may know and do. */
export interface ServerProbe extends Client {
  /** The model's name in requests. */
  name: string;
  /** The model's name in replies. */
  reportedModel: string | null;
  /** What `/v1/models` lists. */
  listed: readonly ListedModel[];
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

/** Where a server does not simply use a request's sampling settings, and the model's own for the rest. */
export interface SamplingQuirks {
  /** What it uses in place of the model's own values. */
  imposed: Sampling;
  ignored: readonly SamplingKey[];
  /** What only its chat completions obey. */
  ignoredInResponses: readonly SamplingKey[];
  /** How to set what it ignores in a request. `setting` is such as "top_k 20". */
  cure: (setting: string) => string;
}

export interface LoadedModel {
  /** Whether it is the model that was asked about. */
  isThis: boolean;
  usesGpu: boolean;
}

/** For a server that loads models as they are asked for, and keeps them. */
export interface ModelMemory {
  /** Null if the server is of another kind. */
  list: (client: Client, name: string) => Promise<LoadedModel[] | null>;
  /** Whether the server agreed. */
  unload: (client: Client, name: string) => Promise<boolean>;
}

export interface ServerType {
  kind: ServerKind;
  /** Null if the server is of another kind. */
  probe: (probe: ServerProbe) => Promise<ProbedFacts | null> | ProbedFacts | null;
  cures?: Partial<Cures>;
  sampling?: SamplingQuirks;
  memory?: ModelMemory;
}
