// The commands that work on stored runs.
import type { Command } from 'commander';
import { define, runsOption } from './define.js';

export function addBundleCommands(program: Command): void {
  const bundle = program.command('bundle').description('check, share and expire stored runs');

  for (const parent of [program, bundle]) {
    define(parent, {
      name: 'merge',
      summary: 'join the shards of a run into one bundle',
      example: 'merge shard-1/* shard-2/*',
      load: async () => (await import('../merge.js')).merge,
    })
      .argument('<runs...>', 'ids or folders')
      .addOption(runsOption());
  }
}
