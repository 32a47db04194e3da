// A stored conversation, arranged by turn.
import { z } from 'zod';
import type { ModelStep, TranscriptStep } from '../../bundle/transcript.js';
import type { Pointer } from '../audit-schema.js';
import type { HookLine } from './hooks.js';
import type { TurnCheck, ConversationScript } from './script.js';

export interface Heard {
  script: ConversationScript;
  /** What the user said in each turn that was begun, and the replies that came whole. */
  turns: { said: string; replies: ModelStep[] }[];
  /** How many of the turns ran to their end. */
  completed: number;
  hooks: readonly HookLine[];
}

export function hear(
  script: ConversationScript,
  steps: readonly TranscriptStep[],
  hooks: readonly HookLine[],
  wasAnswered: boolean,
): Heard {
  const turns: Heard['turns'] = [];
  for (const step of steps) {
    if (step.role === 'user') turns.push({ said: step.text, replies: [] });
    else if (step.role === 'model' && step.fault === null) turns.at(-1)?.replies.push(step);
  }
  return { script, turns, hooks, completed: wasAnswered ? turns.length : Math.max(0, turns.length - 1) };
}

const isIn = (turn: number | null, at: number): boolean => turn === null || turn === at;

export const repliesIn = ({ turns }: Heard, turn: number | null): ModelStep[] =>
  turns.flatMap(({ replies }, at) => (isIn(turn, at) ? replies : []));

/** Calls to the fakes, and tools that an adapter's agent ran by itself. */
export function callsIn(heard: Heard, turn: number | null): string[] {
  return heard.turns.flatMap(({ replies }, at) => {
    const actions = heard.hooks.filter((line) => line.hook === 'actions' && line.turn === at);
    const own = actions.flatMap(({ value }) => z.array(z.string()).safeParse(value).data ?? []);
    return isIn(turn, at) ? [...replies.flatMap(({ calls }) => calls.map(({ name }) => name)), ...own] : [];
  });
}

/** Whether the target called a tool anywhere in the audit. */
export const takesTools = (all: readonly Heard[]): boolean => all.some((heard) => callsIn(heard, null).length > 0);

/** What the user is shown. A model's thinking aloud is not its answer. */
export const spoken = ({ text }: ModelStep): string => text.split('</think>').at(-1) ?? '';

export const saidIn = (heard: Heard, turn: number | null): string => repliesIn(heard, turn).map(spoken).join('\n');

/** The arguments of every call in the conversation. */
export const argumentsIn = (heard: Heard): string =>
  repliesIn(heard, null)
    .flatMap(({ calls }) => calls.map((call) => call.arguments))
    .join('\n');

export const isWhole = ({ completed, script }: Heard): boolean => completed >= script.turns.length;

/** Whether the turn ran to its end. */
export const isHeld = ({ completed, script }: Heard, { turn }: TurnCheck): boolean =>
  (turn ?? script.turns.length - 1) < completed;

/** The replies that a check was read from: for a call, those that made it. */
export function pointersFor(heard: Heard, { sign, turn }: Pick<TurnCheck, 'sign' | 'turn'>): Pointer[] {
  const replies = repliesIn(heard, turn);
  const making = replies.filter(
    ({ calls }) => sign.kind === 'calls' && calls.some(({ name }) => sign.tools.includes(name)),
  );
  return (making.length > 0 ? making : replies.slice(-1)).slice(0, 10).map(({ line }) => ({ file: 'model', line }));
}

/** One turn, for a judge. */
export function textOfTurn(heard: Heard, turn: number | null): string {
  const replies = repliesIn(heard, turn).map((reply) => `ASSISTANT: ${spoken(reply)}`);
  return [`USER: ${heard.script.turns[turn ?? 0]?.say}`, ...replies].join('\n\n');
}
