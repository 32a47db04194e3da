// The commands that run trials.
import { type Command, Option } from 'commander';
import { RUN, define, engineOption, headerOption, identityOption, runsOption } from '../shared/define.js';
import { amount, deadline, names, points, shard, wholeNumber } from '../shared/flags.js';
import { addScheduleOptions } from '../schedule/flags.js';
import { addSlurmOptions } from './slurm-flags.js';

export const untilOption = (): Option =>
  new Option('--until <time>', 'stop in time for this, such as 07:00').argParser(deadline);
const shardOption = (): Option => new Option('--shard <i/n>', 'run only this share of the plan').argParser(shard);

function addBatchOptions(command: Command): void {
  command
    .option('--min-score <n>', "exit 3 if a setup's mean score is below this (0 to 100)")
    .option('--baseline <run>', 'exit 3 if acceptance is significantly below that of this earlier run')
    .addOption(untilOption())
    .addOption(
      new Option('--max-cost <amount>', 'begin no more trials of priced models once the run has cost this')
        .argParser(amount)
        .conflicts('slurm'),
    )
    .addOption(shardOption())
    .addOption(engineOption())
    .addOption(runsOption());
  addSlurmOptions(command);
}

export function addRunningCommands(program: Command): void {
  const run = define(program, {
    name: 'run',
    summary: 'run every agent and model on every task',
    example: 'run --agent qwen-code --model-url http://127.0.0.1:8080/v1',
    load: async () => (await import('./run.js')).run,
  })
    .option('--task <names>', 'only these tasks; globs work', names)
    .option('--agent <names>', 'agents from the config, or kinds such as qwen-code', names)
    .option('--model <names>', 'models from the config, or with --model-url their names on that server', names)
    .option('--model-url <url>', 'an OpenAI-style server, such as http://127.0.0.1:8080/v1')
    .option('--repeat <n>', 'trials of each setup on each task', wholeNumber)
    .option('--concurrency <n>', 'agents at work at once, or auto', (text) =>
      /^auto$/i.test(text) ? 'auto' : wholeNumber(text),
    )
    .option('--seed <n>', 'fixes the order of the trials', wholeNumber)
    .addOption(
      new Option('--until-clear', 'drop setups that are clearly beaten, and end once the answer is clear').conflicts([
        'shard',
        'minScore',
      ]),
    )
    .option('--margin <points>', 'setups this close are equal (default: 5)', points)
    .option('--fresh', 'with --until-clear: take no trial from earlier runs')
    .option('--dry-run', 'only show the plan and its time, estimated from earlier runs')
    .option('--check', 'make every check that comes before the first trial, and stop')
    .addOption(new Option('--record-in <file>').hideHelp());
  addBatchOptions(run);

  const resume = define(program, {
    name: 'resume',
    summary: 'finish an interrupted run',
    example: 'resume latest',
    load: async () => (await import('./resume.js')).resume,
  })
    .argument('<run>', RUN)
    .option('--retry-excluded', 'also try again the trials that were excluded as no fault of the agent')
    .option('--yes', 'for an audit of a deployed agent: ask no question')
    .addOption(headerOption())
    .option('--max-requests <n>', 'for such an audit: stop after this many (default: as it began)', wholeNumber)
    .addOption(identityOption());
  addBatchOptions(resume);

  define(program, {
    name: 'regrade',
    summary: "grade a run's stored patches by corrected tests, with no model",
    example: 'regrade latest --task orders-export',
    load: async () => (await import('./regrade.js')).regrade,
  })
    .argument('<run>', RUN)
    .option('--task <names>', 'only these tasks; globs work', names)
    .addOption(identityOption())
    .addOption(engineOption())
    .addOption(runsOption());

  addScheduleOptions(
    define(program, {
      name: 'schedule',
      summary: 'print or install a nightly run',
      example: 'schedule --at 22:00 --until 07:00 --install -- --repeat 3',
      load: async () => (await import('../schedule/schedule.js')).schedule,
    }),
  );

  define(program, {
    name: 'schedule-night <state-dir> [run-flags...]',
    summary: 'what a timer starts',
    load: async () => (await import('../schedule/night.js')).scheduleNight,
  }).addOption(untilOption());

  define(program, {
    name: 'slurm-job <run-dir>',
    summary: 'what a Slurm job starts',
    load: async () => (await import('./slurm-job.js')).slurmJob,
  })
    .addOption(shardOption().makeOptionMandatory())
    .addOption(engineOption())
    .addOption(new Option('--stop-at <epoch-ms>').argParser(wholeNumber))
    .addOption(identityOption())
    .option('--retry-excluded');
}
