import { type Screen, printable, screenOf } from '../../report/terminal.js';

/** Flags that every command takes. */
export interface CommonFlags {
  config?: string;
  json?: boolean;
}

/** Prints a command's result: one JSON document, or text for a person. */
export function present({ json }: CommonFlags, document: unknown, render: (screen: Screen) => string): void {
  process.stdout.write(`${json ? JSON.stringify(document, null, 2) : render(screenOf(process.stdout))}\n`);
}

/** For everything that is not the result. */
export function tell(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** How to type a command again. In a clone, trialbox is on the PATH only through npm. */
export const TRIALBOX: string = process.env.npm_command === undefined ? 'trialbox' : 'npx trialbox';
