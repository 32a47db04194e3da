// Every command and flag. A command's code is loaded only when it runs.
import { Command, Option } from 'commander';
import { VERSION } from '../common/package.js';
import { deadline, names, shard, wholeNumber } from './flags.js';
import { addScheduleOptions } from './schedule-flags.js';
import { addSlurmOptions } from './slurm-flags.js';

const engineOption = (): Option =>
  new Option('--sandbox <engine>', 'the sandbox engine').choices(['auto', 'docker', 'podman', 'bubblewrap']);
const runsOption = (): Option => new Option('--runs <dir>', 'the folder of runs');
const untilOption = (): Option =>
  new Option('--until <time>', 'stop in time for this, such as 07:00').argParser(deadline);
const shardOption = (): Option => new Option('--shard <i/n>', 'run only this share of the plan').argParser(shard);
const minScoreOption = (): Option =>
  new Option('--min-score <n>', "exit 3 if a setup's mean score is below this (0 to 100)");
const baselineOption = (): Option =>
  new Option('--baseline <run>', 'exit 3 if acceptance is significantly below that of this earlier run');
const RUN = 'an id, a folder or "latest"';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- commander passes what each command declares
type Action = (...args: any[]) => Promise<number>;

export function buildProgram(onExit: (code: number) => void): Command {
  const program = new Command('trialbox')
    .description('Find out whether a local coding agent can be trusted with your code.')
    .version(VERSION)
    .option('--config <file>', 'the config (default: ./trialbox.yaml)')
    .option('--json', 'print one JSON document on stdout')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  const define = (
    parent: Command,
    name: string,
    description: string,
    example: string,
    load: () => Promise<Action>,
  ): Command =>
    parent
      .command(name)
      .description(description)
      .addHelpText('after', `\nExample:\n  trialbox ${example}`)
      .action(async function (this: Command) {
        onExit(await (await load())(...(this.processedArgs as unknown[]), this.optsWithGlobals()));
      });

  define(
    program,
    'demo',
    'run the shipped tasks against scripted models: no GPU, key or network',
    'demo',
    async () => (await import('./demo.js')).demo,
  )
    .addOption(engineOption())
    .addOption(runsOption());

  define(
    program,
    'doctor',
    'say what this host can run and enforce',
    'doctor',
    async () => (await import('./doctor.js')).doctor,
  ).addOption(engineOption());

  define(
    program,
    'run',
    'run every agent and model on every task',
    'run --agent qwen-code --model-url http://127.0.0.1:8080/v1',
    async () => (await import('./run.js')).run,
  )
    .option('--task <names>', 'only these tasks; globs work', names)
    .option('--agent <names>', 'agents from the config, or kinds such as qwen-code', names)
    .option('--model <names>', 'models from the config, or with --model-url their names on that server', names)
    .option('--model-url <url>', 'an OpenAI-style server, such as http://127.0.0.1:8080/v1')
    .option('--repeat <n>', 'trials of each setup on each task', wholeNumber)
    .option('--concurrency <n>', 'agents at work at once', wholeNumber)
    .option('--seed <n>', 'fixes the order of the trials', wholeNumber)
    .option('--dry-run', 'only show the plan and its time, estimated from earlier runs')
    .addOption(minScoreOption())
    .addOption(baselineOption())
    .addOption(untilOption())
    .addOption(shardOption())
    .addOption(engineOption())
    .addOption(runsOption());

  define(
    program,
    'resume',
    'finish an interrupted run',
    'resume latest',
    async () => (await import('./resume.js')).resume,
  )
    .argument('<run>', RUN)
    .option('--retry-excluded', 'also try again the trials that provider or harness faults excluded')
    .addOption(minScoreOption())
    .addOption(baselineOption())
    .addOption(untilOption())
    .addOption(shardOption())
    .addOption(engineOption())
    .addOption(runsOption());

  define(
    program,
    'list',
    'list the runs, newest first',
    'list',
    async () => (await import('./list.js')).list,
  ).addOption(runsOption());

  define(
    program,
    'show',
    'show a run, or one trial of it',
    'show latest orders-export',
    async () => (await import('./show.js')).show,
  )
    .argument('<run>', RUN)
    .argument('[trial]', 'its id, or a part that only one id has')
    .addOption(runsOption());

  define(
    program,
    'compare',
    'say whether one run or setup is better than another',
    'compare latest:qwen-code latest:opencode',
    async () => (await import('./compare.js')).compare,
  )
    .argument('<a>', `RUN or RUN:AGENT[/MODEL], where RUN is ${RUN}; pool nights with commas`)
    .argument('<b>', 'the same')
    .addOption(runsOption());

  define(
    program,
    'report',
    'write a run as Markdown, JUnit XML, CSV or JSON',
    'report latest --out results.xml',
    async () => (await import('./report.js')).report,
  )
    .argument('<run>', RUN)
    .option('--format <format>', 'markdown, html, junit, csv or json (default: by the extension, or markdown)')
    .option('--out <file>', 'write to this file instead of stdout')
    .addOption(runsOption());

  const image = program.command('image').description('prepare sandbox images');
  define(
    image,
    'build',
    'build the default image',
    'image build --rootfs',
    async () => (await import('./image.js')).buildImage,
  )
    .option('--rootfs [tar]', 'use no registry: build on this Debian root filesystem, or make one with mmdebstrap')
    .addOption(engineOption());

  const agent = program.command('agent').description('prepare agents');
  define(
    agent,
    'install',
    'install pinned agents ahead of an offline night',
    'agent install qwen-code',
    async () => (await import('./agent.js')).installAgents,
  ).argument('[names...]', "agents from the config, or kinds (default: the config's)");

  const commandNamed = (name: string): Command =>
    program.commands.find((command) => command.name() === name) ?? program.command(name);

  commandNamed('run')
    .option('--check', 'make every check that comes before the first trial, and stop')
    .addOption(new Option('--record-in <file>').hideHelp());
  addSlurmOptions(commandNamed('run'));
  addSlurmOptions(commandNamed('resume'));

  const bundle = program.command('bundle').description('work on stored runs');
  for (const parent of [program, bundle]) {
    define(
      parent,
      'merge',
      'join the shards of a run into one bundle',
      'merge shard-1/* shard-2/*',
      async () => (await import('./merge.js')).merge,
    )
      .argument('<runs...>', 'ids or folders')
      .addOption(runsOption());
  }

  addScheduleOptions(
    define(
      program,
      'schedule',
      'print or install a nightly run',
      'schedule --at 22:00 --until 07:00 --install -- --repeat 3',
      async () => (await import('./schedule.js')).schedule,
    ),
  );

  // What a timer and a Slurm job start.
  program
    .command('schedule-night <state-dir> [run-flags...]', { hidden: true })
    .addOption(untilOption())
    .action(async (stateDir: string, runFlags: string[], _flags, command: Command) =>
      onExit(await (await import('./schedule-night.js')).scheduleNight(stateDir, runFlags, command.optsWithGlobals())),
    );
  program
    .command('slurm-job <run-dir>', { hidden: true })
    .addOption(shardOption().makeOptionMandatory())
    .addOption(engineOption())
    .addOption(new Option('--stop-at <epoch-ms>').argParser(wholeNumber))
    .option('--retry-excluded')
    .action(async (runDir: string, _flags, command: Command) =>
      onExit(await (await import('./slurm-job.js')).slurmJob(runDir, command.opts())),
    );

  return program;
}
