// The command that shows results in a browser.
import { type Command, InvalidArgumentError } from 'commander';
import { RUN, define, identityOption, runsOption } from '../shared/define.js';

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a port up to 65535.');
  return Number(text);
}

export function addViewCommand(program: Command): void {
  define(program, {
    name: 'view',
    summary: 'browse the runs in a web viewer on this machine',
    example: 'view latest',
    load: async () => (await import('./view.js')).view,
  })
    .argument('[run]', `the run that the link opens: ${RUN}`)
    .option('--port <port>', 'the port on 127.0.0.1 (default: a free one)', port)
    .option('--metadata-only', 'serve no prompt, code, command or output')
    .addOption(identityOption().conflicts('metadataOnly'))
    .addOption(runsOption());
}
