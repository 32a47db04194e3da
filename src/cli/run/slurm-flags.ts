// The flags that `run`, `resume` and `audit` take for Slurm.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { SlurmOptions } from '../../batch/slurm/slurm.js';

export type SlurmFlags = SlurmOptions & { slurm?: boolean };

/** Slurm's default MaxArraySize. */
const MOST_JOBS = 1000;

function jobCount(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_JOBS) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MOST_JOBS}.`);
}

function gpus(text: string): string {
  if (/^([\w.-]+:)?[1-9]\d*$/.test(text)) return text;
  throw new InvalidArgumentError('Give a count, or a type and a count, such as 1 or a100:2.');
}

function memory(text: string): string {
  if (/^(0|[1-9]\d*[KMGT])$/i.test(text)) return text;
  throw new InvalidArgumentError("Give a whole number with K, M, G or T, such as 64G, or 0 for all of a node's.");
}

function sbatchOption(text: string, earlier: string[] = []): string[] {
  if (!/^--[a-z][a-z-]*(=|$)/.test(text))
    throw new InvalidArgumentError('Give one long option with its value, such as --sbatch=--qos=long.');
  if (/^--(array|output|open-mode|wrap|wait|test-only)(=|$)/.test(text))
    throw new InvalidArgumentError('trialbox must decide that option itself.');
  return [...earlier, text];
}

export function addSlurmOptions(command: Command): void {
  const settings = [
    new Option('--jobs <n>', 'jobs in the array, one a node (default: 2)').argParser(jobCount),
    new Option('--partition <name>', 'the partition'),
    new Option('--gpus <[type:]n>', 'GPUs for each job').argParser(gpus),
    new Option('--mem <size>', 'memory for each job, such as 64G (default: all of a whole node)').argParser(memory),
    new Option('--time <limit>', "each job's time limit, such as 8:00:00"),
    new Option('--share-nodes', 'do not ask for whole nodes'),
    new Option('--sbatch <option>', 'a further option, such as --sbatch=--qos=long; repeatable').argParser(
      sbatchOption,
    ),
  ];
  const slurm = new Option('--slurm', 'run the trials as a Slurm job array, and wait for it').conflicts('shard');
  for (const option of [slurm, ...settings]) command.addOption(option.helpGroup('Slurm:'));
  command.hook('preAction', () => {
    const stray = settings.find((option) => command.getOptionValue(option.attributeName()) !== undefined);
    if (stray && !command.getOptionValue('slurm')) command.error(`error: ${stray.long} needs --slurm`);
  });
}
