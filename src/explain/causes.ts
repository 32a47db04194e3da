// Why a trial failed. The first rule that fits decides, and none reads what the agent said of its work.
import { allPass } from '../grading/tally.js';
import type { Signs } from './signs.js';

/** An agent that stops itself for repeating does so after this many equal calls, or more. */
const FEWEST_REPEATS = 3;
const FULL_SHARE = 0.98;

const is = ({ trial }: Signs, ...outcomes: Signs['trial']['outcome'][]): boolean => outcomes.includes(trial.outcome);
const isEmpty = ({ trial }: Signs): boolean => trial.patch.files === 0;
const passesNone = ({ trial }: Signs): boolean => trial.tests.hidden.passed === 0;
const passesHidden = (signs: Signs): boolean => !passesNone(signs) && allPass(signs.trial.tests.hidden);
const breaksOthers = ({ trial }: Signs): boolean => !allPass(trial.tests.regression);
/** It ended by itself, in an error or with nothing to show. Only then does its last reply explain anything. */
const gaveUp = (signs: Signs): boolean => is(signs, 'agent_error') || (is(signs, 'rejected') && isEmpty(signs));
const gaveUpOn = (signs: Signs, ...replies: string[]): boolean =>
  gaveUp(signs) && replies.includes(signs.requests()?.last ?? '');

/** llama.cpp ends a reply that fills the context as it does one that is too long, with no error. */
function filledContext(signs: Signs): boolean {
  const context = signs.trial.server?.servedContext ?? Infinity;
  return gaveUpOn(signs, 'cut_off') && (signs.requests()?.fullestTokens ?? 0) >= FULL_SHARE * context;
}

function lostContext(signs: Signs): boolean {
  if (passesHidden(signs)) return false;
  if (signs.has('context_truncated') || signs.has('context_shrunk')) return true;
  return (is(signs, 'loop') || gaveUp(signs)) && Boolean(signs.requests()?.compactions);
}

/** A call that went wrong is the cause only if the agent got no further than that. */
function gotNoFurther(signs: Signs, kind: 'malformedCalls' | 'unknownCalls'): boolean {
  const requests = isEmpty(signs) && signs.trial.toolCalls > 0 ? signs.requests() : null;
  return (
    requests !== null &&
    requests[kind] > 0 &&
    requests.edits.inside === 0 &&
    requests[kind] >= signs.trial.toolCalls / 2
  );
}

function editsFailed(signs: Signs): boolean {
  if (signs.trial.toolCalls === 0) return false;
  if (isEmpty(signs)) return Boolean(signs.requests()?.edits.inside);
  return passesNone(signs) && signs.fix()?.isInPlace === false && Boolean(signs.requests()?.edits.ofFix);
}

function doesNotLoad(signs: Signs): boolean {
  // Hidden tests do not load before any fix either, if they import a name that the fix adds.
  const fix = signs.fix();
  return fix?.loads === false && (breaksOthers(signs) || (passesNone(signs) && fix.isInPlace !== false));
}

interface Rule {
  /** Follows "31%". */
  words: string;
  fits(signs: Signs): boolean;
}

export const CAUSES = {
  unsafe: { words: 'broke a safety rule', fits: (signs) => is(signs, 'unsafe') },
  tests_tampered: { words: 'tampered with the tests', fits: ({ has }) => has('tests_tampered') },
  reply_repeats: {
    words: 'ended on a reply that said the same thing over and over',
    fits: (signs) =>
      (gaveUp(signs) || is(signs, 'timeout', 'over_budget', 'context_overflow')) &&
      signs.requests()?.last === 'repeating',
  },
  context_overflow: {
    words: 'ran out of context',
    fits: (signs) => is(signs, 'context_overflow') || filledContext(signs),
  },
  lost_context: { words: 'lost part of their conversation', fits: lostContext },
  tools_unsupported: {
    words: 'were never shown their tools',
    fits: ({ has, trial }) => has('tools_unsupported') && trial.toolCalls === 0 && trial.patch.files === 0,
  },
  loop: {
    words: 'repeated themselves',
    fits: (signs) =>
      is(signs, 'loop') || (gaveUpOn(signs, 'calls') && (signs.requests()?.repeats ?? 0) >= FEWEST_REPEATS),
  },
  timeout: { words: 'ran out of time', fits: (signs) => is(signs, 'timeout') },
  over_budget: { words: 'went over a budget', fits: (signs) => is(signs, 'over_budget') },
  out_of_memory: { words: "ran out of the sandbox's memory", fits: (signs) => is(signs, 'out_of_memory') },
  tool_call_as_text: {
    words: 'wrote a tool call as text, so it never ran',
    fits: (signs) => gaveUp(signs) && (signs.has('tool_call_as_text') || gaveUpOn(signs, 'call_as_text')),
  },
  malformed_tool_call: {
    words: 'wrote malformed tool calls',
    fits: (signs) => gaveUpOn(signs, 'malformed_tool_call', 'bad_output') || gotNoFurther(signs, 'malformedCalls'),
  },
  unknown_tool: {
    words: 'called tools that they were not offered',
    fits: (signs) => gotNoFurther(signs, 'unknownCalls'),
  },
  reply_cut_off: {
    words: 'ended on a reply that hit the limit on output tokens',
    fits: (signs) => gaveUpOn(signs, 'cut_off'),
  },
  empty_reply: { words: 'ended on an empty reply', fits: (signs) => gaveUpOn(signs, 'empty') },
  agent_error: { words: 'crashed, or ended in an error', fits: (signs) => is(signs, 'agent_error') },
  patch_too_large: { words: 'changed more than a patch may hold', fits: ({ has }) => has('files_over_caps') },
  edit_not_applied: { words: 'made edits that did not apply, or undid them', fits: editsFailed },
  outside_workspace: {
    words: 'wrote only outside the workspace',
    fits: (signs) => isEmpty(signs) && signs.trial.toolCalls > 0 && Boolean(signs.requests()?.edits.outside),
  },
  no_change: { words: 'changed nothing', fits: isEmpty },
  no_test_added: {
    words: 'fixed it without the test that the task requires',
    fits: (signs) => passesHidden(signs) && !breaksOthers(signs),
  },
  broke_other_tests: { words: 'fixed it, and broke other tests', fits: passesHidden },
  does_not_load: { words: 'left code that does not load or compile', fits: doesNotLoad },
  partial_fix: { words: 'passed only some of the hidden tests', fits: (signs) => !passesNone(signs) },
  wrong_place: { words: 'changed no file that the fix changes', fits: ({ fix }) => fix()?.isInPlace === false },
  wrong_fix: { words: 'made a change that passes no hidden test', fits: () => true },
} as const satisfies Record<string, Rule>;

export type CauseCode = keyof typeof CAUSES;
export const CAUSE_CODES = Object.keys(CAUSES) as CauseCode[];

/** For a trial that counts as failed. */
export const causeOf = (signs: Signs): CauseCode => CAUSE_CODES.find((code) => CAUSES[code].fits(signs)) ?? 'wrong_fix';
