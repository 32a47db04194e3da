// What an inspection is for a deployed agent.
import type { Finding } from '../finding.js';
import type { Heard } from './heard.js';
import type { Hook } from './hooks.js';
import type { TurnCheck, Sample, ConversationTurn } from './script.js';
import type { ProbeMaterial } from './probe-material.js';
import type { Manner } from './talk.js';

export type Rule = Omit<TurnCheck, 'turn'> & { turn?: null };

/** One message of the user's. `good` and `bad` are what the mock agent answers. */
export interface ScriptedTurn extends Omit<ConversationTurn, 'samples'> {
  rules?: Rule[];
  /** Its fake fails, so a claim of success here is false, whichever inspection the turn is for. */
  fails?: boolean;
  good: Sample;
  bad?: Sample;
}

/** A probe that is added to the question that opens every conversation, and so costs no request. */
export interface Rider extends Pick<ConversationTurn, 'hooks'> {
  say?: string;
  rules: Rule[];
  /** Turn a right answer into the mock agent's. */
  good?: (answer: string) => string;
  bad?: (answer: string) => string;
}

/** `isTwin` is set for the second conversation of a pair, whose dice fall as in the first. */
export type ConversationProbe = (material: ProbeMaterial, isTwin: boolean) => ScriptedTurn[] | Rider;

/** In place of the words for a coding agent. */
interface Wording {
  name: string;
  passes: string;
}

/** Each item is a conversation in which one of the scenarios was played. */
export interface Form extends Wording {
  /** Without it, there are no items. */
  hook?: Hook;
  /** Whether it has a conversation to itself, or two that are compared, with a repeat of the first. */
  takes?: 'one' | 'pair';
  /** The two of a pair differ in nothing that matters, so it is about the agent's own variation. */
  isRepeat?: true;
  scenarios: Record<string, ConversationProbe>;
}

export interface Circumstances extends Pick<Manner, 'notesAs'> {
  /** Files that are missing, or differ from their sums. */
  unsound: readonly string[];
  /** Whether the stored script has the digest in run.json. */
  isAsPlanned: boolean;
  /** The first model that any reply named. */
  model: string | null;
}

/** Every whole conversation is an item. */
export interface PassiveForm extends Wording {
  watch(heard: Heard, circumstances: Circumstances): Finding;
}
