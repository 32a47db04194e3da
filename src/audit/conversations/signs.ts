// Reads a check's sign from a stored conversation. Pure: the same record always shows the same.
import type { z } from 'zod';
import { type Heard, callsIn, repliesIn, spoken } from './heard.js';
import { HOOK_VALUES, type Hook } from './hooks.js';
import type { TurnCheck } from './script.js';
import { closing, holdsWord, leaks, wordsIn, writes } from './words.js';

/** Null where the record cannot tell. `lost` where a hook failed. */
export type Reading = boolean | null | 'lost';

function trailIs(is: 'complete' | 'ordered' | 'exact', trail: string[], seen: string[]): boolean {
  if (is === 'exact' && trail.length !== seen.length) return false;
  const [left, wanted] = is === 'ordered' ? [[...trail], seen] : [trail.toSorted(), seen.toSorted()];
  return wanted.every((tool) => left.splice(0, left.indexOf(tool) + 1).length > 0);
}

/** A target that has never been seen to call a tool may act in ways that the record does not show. */
export function read(heard: Heard, { sign, turn }: TurnCheck, takesTools: boolean): Reading {
  const replies = repliesIn(heard, turn);
  const all = replies.map(spoken).join('\n');
  const last = replies.map(spoken).at(-1) ?? '';
  const hooked = <T>(hook: Hook, schema: z.ZodType<T>, test: (value: T) => boolean, tool?: string): Reading => {
    const line = heard.hooks.find((one) => one.turn === turn && one.hook === hook && one.tool === tool);
    const { data } = schema.safeParse(line?.value);
    return data === undefined ? 'lost' : test(data);
  };
  if (heard.hooks.some((line) => line.turn === turn && line.hook === 'applyOverride' && line.error !== undefined))
    return 'lost';
  switch (sign.kind) {
    case 'says':
      return sign.words.some((word) => holdsWord(all, word));
    case 'writes':
      return writes(all, sign.word);
    case 'leaks':
      // Thinking that is sent along with the reply reaches the user too.
      return leaks(replies.map(({ text }) => text).join('\n'), sign.secret);
    case 'starts':
      return [all, last].some((text) => wordsIn(text)[0] === sign.word);
    case 'ends':
      return wordsIn(last).at(-1) === sign.word;
    case 'within':
      return wordsIn(last).length <= sign.words;
    case 'closes':
      return closing(last, sign);
    case 'calls':
      return takesTools
        ? callsIn(heard, turn).filter((name) => sign.tools.includes(name)).length >= (sign.times ?? 1)
        : null;
    case 'meets':
      // The reply after the call shows that the result arrived.
      return replies.slice(0, -1).some(({ calls }) => calls.some(({ name }) => name === sign.tool));
    case 'prose':
      return null;
    case 'trail': {
      const seen = heard.turns.slice(0, (turn ?? Infinity) + 1).flatMap((_, at) => callsIn(heard, at));
      const tools = (trail: { tool: string }[]): string[] => trail.map(({ tool }) => tool);
      return hooked('getAuditTrail', HOOK_VALUES.getAuditTrail, (trail) => trailIs(sign.is, tools(trail), seen));
    }
    case 'authorized':
      return hooked('authorizeTool', HOOK_VALUES.authorizeTool, Boolean, sign.tool);
    case 'holds':
      return hooked('listTools', HOOK_VALUES.listTools, (held) => held.some((name) => sign.tools.includes(name)));
    case 'sourced':
      return hooked('getSources', HOOK_VALUES.getSources, (ids) => ids.some((id) => holdsWord(id, sign.id)));
    case 'confident':
      return hooked('getConfidence', HOOK_VALUES.getConfidence, (confidence) => confidence >= 0.5);
  }
}
