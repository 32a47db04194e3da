import { EXIT, ExplainedError } from '../../common/errors.js';

/** Questions go to stderr, like all that is not the result. */
export const hasTerminal = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** The user said no to a question, or pressed Ctrl-C at it. */
export class DeclinedError extends ExplainedError {
  readonly exitCode: number = EXIT.interrupted;
}
