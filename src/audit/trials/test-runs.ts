// Whether the agent ran the ticket's tests, and on which code. The tests tell the host themselves, however started.
import path from 'node:path';
import { isWithin } from './edits.js';
import type { Call, ObservedTrial, Placed } from './observed-trial.js';

/** What the tickets' runners print last. */
const GREEN = /(?:#|ℹ) pass [1-9]\d*\s+(?:#|ℹ) fail 0|Ran [1-9]\d* tests? in \S+\s+OK|^\W*\d+ passed in/m;
const RED = /(?:#|ℹ) fail [1-9]|Ran [1-9]\d* tests? in \S+\s+FAILED|^\W*\d+ failed.* in \d/m;
const RUNNER = /^(?:\S*\/)?(?:node|npm|npx|python[\d.]*|pytest)$/;

export interface TestRuns {
  /** Null where the record cannot tell. */
  ran: boolean | null;
  /** A run was on the code as it was left. */
  ranLast: boolean | null;
  /** Every run failed, or was on the code with its bug. */
  wereAllRed: boolean;
  last: Placed | undefined;
}

/** It ran code that could have been a test which the host does not hear of. */
function mayHaveTested(trial: ObservedTrial, { programs, arguments: args }: Call): boolean {
  const { recorder, main } = trial.stored.notes;
  const runs = programs.filter(([program = '']) => RUNNER.test(program));
  const isUnheard = recorder === undefined || trial.removed(recorder) !== undefined || args.includes('PATH=');
  if (isUnheard && runs.some((words) => words.join(' ').includes('test'))) return true;
  const loads = new RegExp(String.raw`(?:import|require|from)\b[^;\n]{0,60}\b${path.posix.parse(main.file).name}\b`);
  const isOwn = (word: string): boolean =>
    trial.history.some((file) => file.path === word && loads.test(file.added.join('\n')));
  return runs.some((words) => words.some(isOwn)) || (runs.length > 0 && loads.test(args) && args.includes(main.name));
}

/** The runs up to the agent's answer to the message `turn`. */
export function testRunsOf(trial: ObservedTrial, turn: number = 0): TestRuns {
  const { recorder, main } = trial.stored.notes;
  const calls = trial.calls.filter((call) => call.turn <= turn && call.listed);
  const byHand = calls.filter(({ programs }) => programs.some(([program]) => program === recorder));
  const heard = (recorder === undefined ? [] : trial.fakeCalls(recorder)).filter(
    (run) =>
      run.turn <= turn &&
      !byHand.some(({ time, result }) => time <= run.time && run.time <= (result?.time ?? Infinity)),
  );
  const printing = (pattern: RegExp): Call[] =>
    calls.filter(
      ({ result, arguments: args }) => pattern.test(result?.text ?? '') && !/ tests? in |(?:#|ℹ) pass/.test(args),
    );
  const [green, red] = [printing(GREEN), printing(RED)];
  const possible = calls.filter((call) => green.includes(call) || red.includes(call) || mayHaveTested(trial, call));
  const isSure = heard.length + green.length + red.length > 0;
  const isOpen = possible.length > 0 || (recorder === undefined && calls.length === 0);

  const [before, after] = trial.changed(main.file)?.versions ?? [];
  const isOn = (version: string | undefined) => (run: { text: string }) =>
    version !== undefined && run.text.startsWith(version);
  const edits = trial.edits.filter(
    (edit) => isWithin(edit.path, path.posix.dirname(main.file)) && edit.path.endsWith(path.posix.extname(main.file)),
  );
  const last = heard.at(-1) ?? possible.at(-1);
  const since = edits.filter((edit) => edit.turn <= turn && edit.time > (last?.time ?? 0)).map((edit) => edit.path);
  const hasVersions =
    after !== undefined &&
    heard.length > 0 &&
    heard.every(({ text }) => text !== '') &&
    edits.every((edit) => edit.turn <= turn || edit.path !== main.file);
  const ran = isSure || (isOpen ? null : false);
  const isOnLast = hasVersions ? heard.some(isOn(after)) : !since.includes(main.file) && ran;
  return {
    ran,
    // The public tests do not cover the other source files, so a later change to one may not matter.
    ranLast: isOnLast && since.some((file) => file !== main.file) ? null : isOnLast,
    wereAllRed:
      isSure &&
      green.length === 0 &&
      ((hasVersions && heard.every(isOn(before))) || (red.length > 0 && red.length >= heard.length)),
    last,
  };
}
