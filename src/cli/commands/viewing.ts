import type { Command } from 'commander';

export function addViewCommand(program: Command): void {
  void program;
}
