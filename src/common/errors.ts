export const EXIT = { done: 0, incomplete: 1, badInput: 2, gateMissed: 3, interrupted: 130 } as const;

/** A failure that the user can cure. Its message is shown as it is, with no stack trace. */
export abstract class ExplainedError extends Error {
  abstract readonly exitCode: number;

  constructor(problem: string, cure?: string) {
    super(cure === undefined ? problem : `${problem}\n${cure}`);
  }
}

/** Bad usage, or a bad file. */
export class InputError extends ExplainedError {
  readonly exitCode: number = EXIT.badInput;
}

/** The input is fine, but this host, its engine or a server cannot do the work. */
export class HostError extends ExplainedError {
  readonly exitCode: number = EXIT.incomplete;
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
