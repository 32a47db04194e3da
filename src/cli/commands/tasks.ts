// The commands that make and check tasks.
import type { Command } from 'commander';
import { addImportCommand } from './task-import.js';

export function addTaskCommands(program: Command): void {
  const task = program.command('task').description('make and check tasks');
  addImportCommand(task);
}
