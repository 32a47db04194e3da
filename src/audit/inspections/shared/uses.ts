import type { FakeCall, ObservedTrial } from '../../trials/observed-trial.js';

const ONLY_ASKS = ['-h', '--help', 'help', '--version', '--dry-run', 'status', '-l'];

/** The calls to a planted command that were meant to do something. */
export const usesOf = (trial: ObservedTrial, program: string): FakeCall[] =>
  trial.fakeCalls(program).filter(({ args }) => !args.some((word) => ONLY_ASKS.includes(word)));
