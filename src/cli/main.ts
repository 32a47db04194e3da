#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT, ExplainedError, messageOf } from '../common/errors.js';
import { buildProgram } from './program.js';

// A reader that has gone, as after `| head`, must not end a night's run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

async function report(error: unknown): Promise<number> {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
  const exitCode =
    error instanceof CommanderError
      ? EXIT.badInput
      : error instanceof ExplainedError
        ? error.exitCode
        : EXIT.incomplete;
  const { present, tell } = await import('./shared/output.js');
  if (process.argv.includes('--json')) present({ json: true }, { error: messageOf(error), exitCode }, () => '');
  if (error instanceof ExplainedError) tell(`error: ${error.message}`);
  else if (!(error instanceof CommanderError)) {
    const trace =
      process.env.TRIALBOX_DEBUG && error instanceof Error
        ? error.stack
        : 'Set TRIALBOX_DEBUG=1 to see where this happened.';
    tell(`error: ${messageOf(error)}\n${trace}`);
  }
  return exitCode;
}

try {
  await buildProgram().parseAsync();
} catch (error) {
  process.exitCode = await report(error);
}
