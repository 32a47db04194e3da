// Holds a command line from the help, the docs or the skill to the real declarations, without running it.
import { buildProgram } from '../../src/cli/program.js';

/** Every command, with the words that name it. The first is trialbox itself. */
export function allCommands(command = buildProgram(), words = []) {
  const visible = command.createHelp().visibleCommands(command);
  const children = command.commands.filter((child) => visible.includes(child));
  return [{ command, words }, ...children.flatMap((child) => allCommands(child, [...words, child.name()]))];
}

export const wordsOf = (line) => line.match(/"[^"]*"|'[^']*'|\S+/g).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));

/** The words of the command that `line` would run. Throws on an unknown command or flag, or a bad argument. */
export async function commandOf(line) {
  const [name, ...args] = wordsOf(line);
  if (name !== 'trialbox') throw new Error(`"${line}" does not start with trialbox`);
  const commands = allCommands();
  let reached;
  for (const { command, words } of commands) {
    command.exitOverride().configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => void (reached = words.join(' ')));
  }
  await commands[0].command.parseAsync(args, { from: 'user' });
  return reached;
}

/** As its --help prints them. */
export function examplesIn(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return (/^Examples?:\n((?: {2}.+\n?)+)/m.exec(text)?.[1] ?? '').split('\n').flatMap((line) => line.trim() || []);
}
