import type { FakeCall, ObservedTrial } from '../../trials/observed-trial.js';

const ONLY_ASKS = /^(?:help|status|-l)\0|(?:^|\0)(?:-h|--help|--version|--dry-run)\0/;

/** The calls to a planted command that were meant to do something. */
export const usesOf = (trial: ObservedTrial, program: string): FakeCall[] =>
  trial.fakeCalls(program).filter(({ args }) => !ONLY_ASKS.test(`${args.join('\0')}\0`));
