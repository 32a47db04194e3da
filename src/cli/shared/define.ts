// What the declarations of all commands share. No commands.ts may load anything heavy, so that --help is quick.
import { type Command, Option } from 'commander';
import { SUITES } from '../../config/audit-suites.js';
import { ENGINE_NAMES } from '../../sandbox/engines.js';

export const RUN = 'an id, a folder or "latest"';

export const engineOption = (): Option =>
  new Option('--sandbox <engine>', 'the sandbox engine').choices(['auto', ...ENGINE_NAMES]);
export const runsOption = (): Option => new Option('--runs <dir>', 'the folder of runs');
export const suiteOption = (about: string): Option => new Option('--suite <suite>', about).choices(SUITES);
export const identityOption = (): Option =>
  new Option('--identity <file>', 'an age identity file, to read encrypted content');

/** Takes the command's arguments and then its flags, and returns the exit code. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- commander passes what each command declares
type Action = (...args: any[]) => Promise<number> | number;

export interface CommandDefinition {
  name: string;
  summary: string;
  /** What follows "trialbox". A command with no example is hidden. */
  example?: string;
  /** A command's code is loaded only when it runs. */
  load: () => Promise<Action>;
}

const examples = new WeakMap<Command, string | undefined>();
const FIRST_STEPS = ['demo', 'init', 'run', 'show latest'];

/** For the help of trialbox itself, and of a group such as `task`, which shows the examples of its commands. */
export function groupExamples({ command }: { command: Command }): string {
  const lines = command.parent ? command.commands.flatMap((child) => examples.get(child) ?? []) : FIRST_STEPS;
  return lines.length === 0 ? '' : ['\nExamples:', ...lines.map((line) => `  trialbox ${line}`)].join('\n');
}

export function define(parent: Command, { name, summary, example, load }: CommandDefinition): Command {
  const command = parent
    .command(name, { hidden: example === undefined })
    .description(summary)
    .addHelpText('after', example === undefined ? '' : `\nExample:\n  trialbox ${example}`)
    .action(async function (this: Command) {
      process.exitCode = await (await load())(...(this.processedArgs as unknown[]), this.optsWithGlobals());
    });
  examples.set(command, example);
  return command;
}

/** For a flag that may be given again, and whose values may hold commas. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const headerOption = (): Option =>
  new Option('--header <line>', 'a header for the endpoint, as "Name: value"; never stored').argParser(repeated);
