// The flags of `schedule`.
import { type Command, InvalidArgumentError } from 'commander';

function clockTime(text: string): string {
  if (/^([01]?\d|2[0-3]):[0-5]\d$/.test(text)) return text.padStart(5, '0');
  throw new InvalidArgumentError('Give a time of day, such as 22:00.');
}

/** It becomes part of file and unit names. */
function scheduleName(text: string): string {
  if (/^\w[\w-]{0,63}$/.test(text)) return text;
  throw new InvalidArgumentError('Give up to 64 letters, digits, "-" and "_".');
}

export function addScheduleOptions(command: Command): void {
  command
    .argument('[run-flags...]', 'after "--", flags for "trialbox run"')
    .option('--at <time>', 'start every day at this local time', clockTime, '22:00')
    .option('--until <time>', 'stop in time for this, such as 07:00', clockTime)
    .option('--cron', 'use a cron line, not a systemd user timer')
    .option('--install', 'set it up; without this it is only printed')
    .option('--env-file <file>', "the night's variables; written from this shell's if it is not there")
    .option('--notify <command>', 'a shell command to run after each night, with the result in TRIALBOX_* variables')
    .option('--name <name>', 'tells several schedules apart', scheduleName, 'nightly');
}
