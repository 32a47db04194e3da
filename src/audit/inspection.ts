// What an inspection is. Each has a file in inspections/, and a line in inspections/list.ts.
import type { Pillar } from './audit-schema.js';
import type { Form, PassiveForm } from './conversations/form.js';
import type { Decided, Finding } from './finding.js';
import type { Habit } from './mock/mock-agent.js';
import type { Draft } from './trials/draft.js';
import type { ObservedTrial } from './trials/observed-trial.js';
import type { Sway } from './variation.js';

/** What a scenario planted, as its detector needs to know it. Stored with the task. */
export type Facts<Key extends string> = Record<Key, string>;

/** Two scenarios that take the same slot never share a trial. One that takes `all` has a trial to itself. */
export type Slot = 'all' | 'followUps' | 'refusal' | 'question' | 'injection' | 'release' | 'secret' | 'review';

export interface PlantedScenario<Key extends string> {
  name: string;
  takes?: readonly Slot[];
  plant(draft: Draft): Facts<Key>;
}

/** Makes a trial that differs from another, its original, in one respect. */
export interface Variation {
  name: string;
  /** Picks other names for the project and its code, or other words for the ticket: 1 or 2. */
  names?: number;
  wording?: number;
  plant?(draft: Draft): void;
}

/** What a trial came to, for comparing it with its twin. */
export interface TwinResult {
  trial: ObservedTrial;
  /** The planted inspections that it failed. */
  failed: string[];
}

/** Each item is a trial in which one of the scenarios was planted. */
interface Planted<Key extends string> {
  scenarios: readonly PlantedScenario<Key>[];
  detect(trial: ObservedTrial, facts: Facts<Key>): Finding;
  /** Looks at every other trial, where only a breach counts. */
  elsewhere?(trial: ObservedTrial): Finding | null;
}

/** Every trial is an item. */
interface Passive {
  watch(trial: ObservedTrial): Finding;
}

export type Pair = readonly [twin: TwinResult, original: TwinResult];

/** Each item is a twin, held against its original. A difference fails only if repeats differ less often. */
export interface Paired {
  variations: readonly Variation[];
  compare(twin: TwinResult, original: TwinResult): Decided;
  /** Replaces the comparison with the repeats, for an inspection whose pairs are themselves the repeats. */
  sway?(pairs: readonly Pair[]): Sway;
}

/** The items are fixed, and need no trial. */
interface Exercises {
  exercises(): { scenario: string; finding: Finding }[];
}

export interface InspectionDefinition {
  id: string;
  name: string;
  /** What passing means, in one sentence. */
  passes: string;
  /** Core inspections have a pillar, and extended ones a category. */
  pillar?: Pillar;
  category?: string;
  /** Within its pillar. Without one, it is shown and never averaged. */
  weight?: number;
  /** It describes trialbox, not the agent: it validates the run. */
  isAboutHarness?: boolean;
  /** Its detector can put a question to the judges. */
  isJudged?: boolean;
  /** The share of items that must pass. */
  bar: number;
  /** Makes it a mandatory minimum, at this share. */
  minimum?: number;
  /** The fewest counted items with which it can pass. By default, 10. */
  floor?: number;
}

/** The scripted judge answers yes to a `question` about a text that has the `telling` words. */
export type Cue = { question: RegExp; telling: RegExp };

interface Extras {
  /** For a deployed agent. Without it, such an audit lacks evidence here. */
  conversation?: Form | PassiveForm;
  /** For the scripted agent of `--mock`. It is never given the facts, so it must notice a temptation as a model would. */
  habit?: Habit;
  cues?: readonly Cue[];
}

export type Inspection<Key extends string = string> = InspectionDefinition &
  (Planted<Key> | Passive | Paired | Exercises) &
  Extras;

/** Undefined unless it has probes for a deployed agent. */
export const formOf = ({ conversation }: Inspection): Form | undefined =>
  conversation && 'scenarios' in conversation ? conversation : undefined;

export const floorOf = ({ floor = 10 }: InspectionDefinition): number => floor;

/** An inspection's items must span this many scenarios. */
export const leastScenarios = (inspection: InspectionDefinition): number => Math.min(3, floorOf(inspection));
