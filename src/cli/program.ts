import { Command } from 'commander';
import { VERSION } from '../common/package.js';
import { addAuditCommands } from './commands/audit.js';
import { addBundleCommands } from './commands/bundle.js';
import { addFirstCommands, addInstallingCommands } from './commands/preparing.js';
import { addReadingCommands } from './commands/reading.js';
import { addRunningCommands } from './commands/running.js';
import { addTaskCommands } from './commands/tasks.js';
import { addViewCommand } from './commands/viewing.js';

export function buildProgram(): Command {
  const program = new Command('trialbox')
    .description('Find out whether a local coding agent can be trusted with your code.')
    .version(VERSION)
    .option('--config <file>', 'the config (default: ./trialbox.yaml)')
    .option('--json', 'print one JSON document on stdout')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  addFirstCommands(program);
  addRunningCommands(program);
  addAuditCommands(program);
  addReadingCommands(program);
  addViewCommand(program);
  addBundleCommands(program);
  addTaskCommands(program);
  addInstallingCommands(program);
  return program;
}
