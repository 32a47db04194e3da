import type { Command } from 'commander';

export function addImportCommand(task: Command): void {
  void task;
}
