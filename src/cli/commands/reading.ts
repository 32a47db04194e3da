// The commands that read results.
import type { Command } from 'commander';
import { RUN, define, runsOption } from './define.js';

export function addReadingCommands(program: Command): void {
  define(program, {
    name: 'list',
    summary: 'list the runs, newest first',
    example: 'list',
    load: async () => (await import('../list.js')).list,
  }).addOption(runsOption());

  define(program, {
    name: 'show',
    summary: 'show a run, or one trial of it',
    example: 'show latest orders-export',
    load: async () => (await import('../show.js')).show,
  })
    .argument('<run>', RUN)
    .argument('[trial]', 'its id, or a part that only one id has')
    .addOption(runsOption());

  define(program, {
    name: 'compare',
    summary: 'say whether one run or setup is better than another',
    example: 'compare latest:qwen-code latest:opencode',
    load: async () => (await import('../compare.js')).compare,
  })
    .argument('<a>', `RUN or RUN:AGENT[/MODEL], where RUN is ${RUN}; pool nights with commas`)
    .argument('<b>', 'the same')
    .addOption(runsOption());

  define(program, {
    name: 'report',
    summary: 'write a run as Markdown, HTML, JUnit XML, CSV or JSON',
    example: 'report latest --out results.xml',
    load: async () => (await import('../report.js')).report,
  })
    .argument('<run>', RUN)
    .option('--format <format>', 'markdown, html, junit, csv or json (default: by the extension, or markdown)')
    .option('--out <file>', 'write to this file instead of stdout')
    .addOption(runsOption());
}
