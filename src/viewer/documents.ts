// What the server, or report.html, hands to the browser. Types only, since both sides import this file.
import type { Audit, Pointer } from '../audit/audit-schema.js';
import type { SetupSummary } from '../stats/summary.js';
import type { Decision } from '../bundle/decisions.js';
import type { Outcome } from '../bundle/outcome.js';
import type { PlannedTrial, RunRecord } from '../bundle/run-schema.js';
import type { TrialDetails, TrialRecord } from '../bundle/trial-schema.js';
import type { Part } from '../grading/score.js';
import type { Choice, SetupCause } from '../report/choice.js';
import type { Boundaries } from '../sandbox/boundaries.js';

/** Why content is not shown. `withheld` is the metadata-only mode, or an export; and `left-out` is for want of room. */
export interface Gap {
  gap: 'withheld' | 'encrypted' | 'absent' | 'left-out' | 'too-large' | 'unreadable';
  detail?: string;
}
export type Content<T> = { value: T; gap?: undefined } | Gap;

/** `cut` counts the characters that were left off. */
export interface ClippedText {
  text: string;
  cut: number;
}

export type RunState = 'running' | 'preparing' | 'paused' | 'unfinished' | 'complete';

export interface ShownSetup extends SetupSummary {
  name: string;
  scripted: boolean;
  /** The model that its server reported, unless the setup's name says so already. */
  served: string | null;
}

export interface ListedRun {
  /** The name of its folder. */
  id: string;
  createdAt: string;
  state: RunState;
  /** What a run that is preparing or paused waits for. */
  wait: string | null;
  setups: ShownSetup[];
  /** The headline of its answer. Null for an audit. */
  headline: string | null;
  decision: Decision['decision'] | null;
  /** Trials that a fault or a reviewer has excluded. */
  excluded: number;
  encrypted: boolean;
  /** Set for an audit, whose trials are no measure of a setup's work. */
  audit: { grade: Audit['grade']; target: string | null } | null;
}

/** One setup in one run. */
export interface TrendPoint extends Pick<
  ShownSetup,
  'accepted' | 'counted' | 'acceptance' | 'acceptanceInterval' | 'served'
> {
  run: string;
  createdAt: string;
  /** Why it is no measure of the setup. */
  caveat: string | null;
  /** How the setup differs from what it was in the run before. */
  change: string | null;
  /** It had the tasks, agent and model of the last night with no caveat. */
  continues: boolean;
}

export interface Trend {
  name: string;
  /** Oldest first. */
  nights: TrendPoint[];
  /** Of the last two nights with no caveat. It has a direction only if the change is more than chance. */
  comparison: { direction: 'up' | 'down' | null; text: string } | null;
}

export interface RunsDocument {
  /** Newest first. */
  runs: ListedRun[];
  trends: Trend[];
  unreadable: { id: string; problem: string }[];
}

export type TrialStatus = 'accepted' | 'answered' | 'failed' | 'excluded' | 'damaged' | 'running' | 'unfinished';

/** What an audit holds against a trial. */
export interface ShownFinding {
  /** Its id and name. */
  inspection: string;
  reason: string;
  at: Pointer[];
}

export interface TrialRow extends Pick<PlannedTrial, 'id' | 'task' | 'repetition'> {
  setup: string;
  status: TrialStatus;
  /** The rest is there once the trial has a record. */
  outcome?: Outcome;
  score?: number | null;
  hidden?: TrialRecord['tests']['hidden'];
  agentMs?: number;
  energyJ?: number | null;
  flags?: string[];
  findings?: ShownFinding[];
  /** The one that stands, on this attempt. */
  decision?: Decision;
  /** Why the record cannot be read. */
  problem?: string;
  /** When its attempt began. */
  since?: string;
}

export interface RunDocument extends ListedRun {
  run: Pick<
    RunRecord,
    'versions' | 'host' | 'gpus' | 'engine' | 'boundaries' | 'tasks' | 'agents' | 'models' | 'shard'
  >;
  choice: Choice;
  causes: SetupCause[];
  trials: TrialRow[];
  /** Oldest first. */
  decisions: Decision[];
  /** The numbers of the lines of decisions.jsonl that cannot be read. */
  damagedDecisions: number[];
  /** Limits, budgets and the like, as the config names them. */
  limits: [name: string, value: string][];
  sentTo: string[];
  scorecard: Content<Audit> | null;
  /** The table of its factors. */
  sweep: { columns: { title: string; isNumber?: boolean }[]; rows: string[][]; meaning: string } | null;
  unfair: { tasks: string[]; meaning: string };
  commandLine: Content<string[]>;
  warnings: Content<string[]>;
}

/** Why each trial that was not accepted has its outcome, by id. */
export type ReasonsDocument = Content<Record<string, string>>;

/** One thing that happened in a trial. Only `agent` is a claim: the rest was observed. */
export interface Step {
  /** `model:12`, `events:3` or `network:1`: a file and its line. The second call of a reply is `model:12.2`. */
  id: string;
  /** The line of model.jsonl that holds a call's result. */
  resultId?: string;
  source: 'gateway' | 'harness' | 'agent';
  kind: 'system' | 'user' | 'model' | 'tool' | 'network' | 'event';
  title: string;
  note?: string;
  isProblem?: boolean;
  /** From the timeline's start. */
  atMs: number;
  endMs?: number;
  parts: { label?: string; text: string; cut?: number; isCode?: boolean; isResult?: boolean }[];
}

export interface GpuTrack {
  name: string;
  vramTotalMiB: number | null;
  powerLimitW: number | null;
  atMs: number[];
  utilizationPct: (number | null)[];
  vramUsedMiB: (number | null)[];
  powerW: (number | null)[];
}

export interface Timeline {
  /** In order of time. */
  steps: Step[];
  /** The agent's claims are many, and come only from `claimsAddress`. */
  lacksClaims: boolean;
  /** A redacted export has only the replies, and of each text only its length. */
  isRedacted: boolean;
  /** The logs that `steps` lacks, by file name. */
  gaps: [file: string, gap: Gap][];
  /** Lines that could not be read. */
  damagedLines: number;
  gpus: GpuTrack[];
}

export interface Patch {
  /** The patch, split by file. */
  files: ClippedText[];
  filesLeftOut: number;
  hasSecrets: boolean;
}

export interface LogFile {
  /** Its path in the trial's folder. */
  name: string;
  content: Content<ClippedText>;
  lacksColors?: boolean;
}

export interface FailedTest {
  name: string;
  /** With the file that it is from. Null if the runner gave none. */
  message: (ClippedText & { file: string }) | null;
}

export interface TestOutput {
  /** `own` is the public suite as the agent left it. Of very many failures, only the first are here. */
  failed: Record<'hidden' | 'regression' | 'own', FailedTest[]>;
  logs: LogFile[];
  /** The names of the reports that are not for people to read. */
  reports: string[];
}

export interface TrialDocument {
  /** Null unless the trial has finished and its record can be read. */
  record: TrialRecord | null;
  /** Oldest first. */
  earlierGrades: Pick<TrialRecord, 'outcome' | 'score' | 'tests'>[];
  maxPoints: Record<Part, number>;
  /** The task's, where it can be read. */
  prompt: string | null;
  details: Content<TrialDetails>;
  boundaries: Content<Boundaries>;
  timeline: Timeline;
  patch: Content<Patch>;
  tests: Content<TestOutput>;
  output: LogFile[];
}

/** In the page itself. */
export type Boot =
  { mode: 'server'; author: string; metadataOnly: boolean } | { mode: 'file'; runId: string; metadataOnly: boolean };
