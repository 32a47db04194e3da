// The commands that make and check tasks.
import type { Command } from 'commander';
import { define, engineOption } from './define.js';
import { wholeNumber } from './flags.js';
import { addImportCommand } from './task-import.js';

export const CHECK_DEPTH = { repeat: 3, hunks: 20 };

function withCheckOptions(command: Command): Command {
  return command
    .option(
      '--repeat <n>',
      `how often to grade the fix and the empty patch (default: ${CHECK_DEPTH.repeat})`,
      wholeNumber,
    )
    .option('--hunks <n>', `the most hunks of the fix to try removing (default: ${CHECK_DEPTH.hunks})`, wholeNumber)
    .option('--quick', 'the same as --repeat 1 --hunks 0')
    .option('--add-interface', 'add to each prompt the names and strings that only the fix holds')
    .addOption(engineOption());
}

export function addTaskCommands(program: Command): void {
  const task = program.command('task').description('make and check tasks');

  withCheckOptions(
    define(task, {
      name: 'check',
      summary: 'prove that tasks can tell a fix from none, and leak no answer',
      example: 'task check fix-login',
      load: async () => (await import('../task-check.js')).checkTask,
    }).argument('[names...]', 'tasks, by name or glob (default: all)'),
  );

  addImportCommand(task);
}
