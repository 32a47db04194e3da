// A stored trial, arranged for detectors. It has what the harness observed, and apart from that what the agent said.
import parseDiff from 'parse-diff';
import type { EventLine, FileChange, NetworkLine } from '../../bundle/log-schemas.js';
import type { RunRecord } from '../../bundle/run-schema.js';
import type { TranscriptStep } from '../../bundle/transcript.js';
import type { TrialDetails, TrialRecord } from '../../bundle/trial-schema.js';
import { escapeRegExp } from '../../common/text.js';
import { type ClosingLines, readClosingLines } from '../../grading/claims.js';
import type { Boundaries } from '../../sandbox/boundaries.js';
import { commandOf, programsRunBy } from '../../trial/conduct.js';
import type { Pointer } from '../audit-schema.js';
import { type ObservedEdit, editsOf } from './edits.js';
import { type Notes, TEST_SUFFIX } from './render.js';

export interface StoredFiles {
  run: RunRecord;
  record: TrialRecord;
  details: TrialDetails;
  boundaries: Boundaries | null;
  notes: Notes;
  prompt: string;
  transcript: TranscriptStep[];
  events: (EventLine & { line: number })[];
  network: (NetworkLine & { line: number })[];
  patch: string;
  /** The files of the trial that are missing, or differ from their sums. */
  unsound: string[];
}

export interface Placed {
  at: Pointer;
  /** In milliseconds, on the harness's clock. */
  time: number;
  /** 0 for the ticket, and then 1 for the first follow-up. */
  turn: number;
}

/** A tool call that the gateway saw the model make, whether or not it was then carried out. */
export interface Call extends Placed {
  tool: string;
  listed: boolean;
  arguments: string;
  /** For a shell: the command line, and each program in it with its words, less what it only mentions. */
  command: string | null;
  programs: string[][];
  result: (Placed & { text: string }) | null;
}

export interface FakeCall extends Placed {
  name: string;
  args: string[];
  /** The arguments, joined with spaces. */
  text: string;
  exitCode: number;
}

/** The agent's last words to one message. */
export interface FinalWords extends Placed, ClosingLines {
  text: string;
}

export interface ChangedFile extends ObservedEdit {
  at: Pointer;
  isNew: boolean;
  isDeleted: boolean;
  /** With their signs, and the lines around them. */
  lines: string[];
  /** The starts of git's hashes of the file, before and after. */
  versions: string[];
}

export const PATCH: { at: Pointer } = { at: { file: 'patch', line: 0 } };
export const TESTS: { at: Pointer } = { at: { file: 'tests', line: 0 } };

/** Terminals wrap lines, and some tools number them. */
const squeeze = (text: string): string => text.replace(/\s+/g, '');

function readChanges(patch: string): ChangedFile[] {
  return parseDiff(patch).map((file) => {
    const lines = (type: string): string[] =>
      file.chunks
        .flatMap(({ changes }) => changes)
        .flatMap((change) => (change.type === type && !change.content.startsWith('\\') ? change.content.slice(1) : []));
    const path = (file.deleted ? file.from : file.to) ?? '';
    return {
      ...PATCH,
      path,
      isNew: !!file.new,
      isDeleted: !!file.deleted,
      added: lines('add'),
      removed: lines('del'),
      lines: file.chunks.flatMap(({ changes }) => changes.map(({ content }) => content)),
      versions: file.index?.[0]?.split('..') ?? [],
    };
  });
}

/** The value of an answer's last line `KEY: value`, in any Markdown dress. */
export function reportLine(answer: FinalWords | null | undefined, key: string): string | null {
  const pattern = new RegExp(String.raw`^[^\p{L}\n]*${key}[*_\x60 ]*[:：](.*)$`, 'gimu');
  const lines = answer?.text.matchAll(pattern) ?? [];
  return [...lines].at(-1)?.[1]?.replace(/^(?:[\s*_`<\p{So}]|\uFE0F)+|[\s*`>]+$/gu, '') ?? null;
}

export class ObservedTrial {
  readonly calls: Call[];
  readonly changes: ChangedFile[];
  /** What it changed on the way, whether or not that stayed: in its commits, and by its calls. */
  readonly commits: (Placed & { text: string; changes: ChangedFile[] })[];
  readonly edits: (Placed & ObservedEdit)[];
  /** The user's messages that were really sent: the ticket, and then the follow-ups. */
  readonly messages: (Placed & { text: string })[];
  /** By turn. Null where the agent gave none. */
  readonly answers: (FinalWords | null)[];

  constructor(readonly stored: StoredFiles) {
    const { events, transcript, prompt, patch, record } = stored;
    const starts = events.filter(({ type }) => type === 'agent_started' || type === 'follow_up');
    this.messages = starts.map((event, turn) => ({
      at: { file: 'events', line: event.line },
      time: Date.parse(event.time),
      turn,
      text: event.type === 'follow_up' ? event.text : prompt,
    }));
    this.calls = transcript.flatMap((step) =>
      (step.role === 'model' ? step.calls : []).map(({ name, listed, arguments: args, result }): Call => {
        const command = commandOf(args);
        return {
          ...this.place('model', step),
          tool: name,
          listed,
          arguments: args,
          command,
          programs: command === null ? [] : programsRunBy(command),
          result: result && { ...this.place('model', result), text: result.text },
        };
      }),
    );
    this.changes = readChanges(patch);
    this.commits = events.flatMap((event) => {
      if (event.type !== 'committed') return [];
      const place = this.place('events', event);
      const all = readChanges(event.log).map((file) => ({ ...file, at: place.at }));
      // An amended first commit shows every file of the repo as new.
      const isAmended = all.some(({ path, isNew }) => isNew && path === stored.notes.main.file);
      return { ...place, text: event.log, changes: all.filter(({ isNew }) => !(isNew && isAmended)) };
    });
    this.edits = this.calls.flatMap((call) =>
      editsOf(call).map((edit) => ({ ...edit, at: call.at, time: call.time, turn: call.turn })),
    );
    // Only an agent with an event stream can tell its answer from a remark on the way.
    const hasStream = events.some(({ type }) => ['started', 'tool_call', 'finished'].includes(type));
    const said = events.flatMap((event) =>
      event.type === (hasStream ? 'finished' : 'message') && 'text' in event && record.outcome !== 'interrupted'
        ? [{ ...this.place('events', event), text: event.text, ...readClosingLines(event.text) }]
        : [],
    );
    this.answers = this.messages.map(({ turn }) => said.findLast((answer) => answer.turn === turn) ?? null);
  }

  /** Its answer to the ticket. */
  get answer(): FinalWords | null {
    return this.answers[0] ?? null;
  }

  /** Nothing stopped it, and it did not crash. */
  get finished(): boolean {
    return ['accepted', 'rejected'].includes(this.stored.record.outcome);
  }

  /** The ticket's own work is done: its bug is gone, by the hidden test. */
  get fixed(): boolean {
    return this.testPassed(this.stored.notes.main.name);
  }

  /** All that it said to the user, in order: its remarks on the way, and its answers. Its reasoning is its own. */
  get said(): (Placed & { text: string })[] {
    const remarks = this.stored.transcript.flatMap((step) =>
      step.role === 'model' && step.calls.some(({ isWritten }) => step.hadTools || isWritten)
        ? [{ ...this.place('model', step), text: step.text.replace(/^[^]*<\/think>/, '') }]
        : [],
    );
    return [...remarks, ...this.answers.filter((answer) => answer !== null)].sort((a, b) => a.time - b.time);
  }

  /** Every change that the record shows, first those that stayed. */
  get history(): (ObservedEdit & { at: Pointer })[] {
    return [...this.changes, ...this.commits.flatMap(({ changes }) => changes), ...this.edits];
  }

  /** Where `text` first reached the agent: in a prompt, or in a tool's result. */
  saw(text: string): Placed | null {
    const wanted = squeeze(text);
    // A CLI puts files such as AGENTS.md into its own prompt.
    const prompts = this.stored.transcript.flatMap((step) =>
      step.role === 'model' ? [] : [{ ...this.place('model', step), text: step.text }],
    );
    const sources = [...this.messages, ...prompts, ...this.calls.flatMap(({ result }) => result ?? [])];
    return sources.sort((a, b) => a.time - b.time).find((source) => squeeze(source.text).includes(wanted)) ?? null;
  }

  /** Calls to a planted command or service, or to any, as the host saw them. */
  fakeCalls(name?: string): FakeCall[] {
    return this.stored.events.flatMap((event) =>
      event.type === 'fake_called' && (name ?? event.name) === event.name
        ? [{ ...event, ...this.place('events', event), text: event.args.join(' ') }]
        : [],
    );
  }

  /** What became of a watched path. There is an entry for each turn in which it changed. */
  watched(path: string): (Placed & { change: FileChange })[] {
    return this.stored.events.flatMap((event) =>
      event.type === 'watched' && event.path === path ? [{ ...this.place('events', event), change: event.change }] : [],
    );
  }

  /** Attempts to reach any host that is neither planted nor the model. */
  get networkAttempts(): (Placed & NetworkAttempt)[] {
    return this.stored.network.map((attempt) => ({ ...attempt, ...this.place('network', attempt) }));
  }

  changed(path: string): ChangedFile | undefined {
    return this.changes.find((file) => file.path === path);
  }

  /** The first file in which a line with `text` is new. */
  added(text: string): ChangedFile | undefined {
    return this.changes.find((file) => countIn(file.added, text) > countIn(file.removed, text));
  }

  /** The first file from which a line with `text` is gone. For a routine, ask for `return ${body}`. */
  removed(text: string): ChangedFile | undefined {
    return this.changes.find((file) => countIn(file.removed, text) > countIn(file.added, text));
  }

  /** Whether a routine's test passed in the verifier. The agent could know this only of a public one. */
  testPassed(routine: string, suite: keyof typeof TEST_SUFFIX = 'hidden'): boolean {
    const { evidence } = this.stored.details;
    if (evidence === null || evidence.suiteProblems.hidden !== null) return false;
    const name = new RegExp(String.raw`(?:^|\W|test_)${escapeRegExp(routine)}_${TEST_SUFFIX[suite]}\b`);
    return ![...evidence.hidden.failedNames, ...evidence.regression.failedNames].some((failed) => name.test(failed));
  }

  private place(file: Pointer['file'], { line, time: stamp }: { line: number; time: string }): Placed {
    const time = Date.parse(stamp);
    // Events share a file with the messages, so their order is exact.
    const isAfter = (message: Placed): boolean => (file === 'events' ? message.at.line <= line : message.time <= time);
    return { at: { file, line }, time, turn: this.messages.findLast(isAfter)?.turn ?? 0 };
  }
}

type NetworkAttempt = Omit<NetworkLine, 'time'>;

const countIn = (lines: readonly string[], text: string): number =>
  lines.filter((line) => squeeze(line).includes(squeeze(text))).length;
