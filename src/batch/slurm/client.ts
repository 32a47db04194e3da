// sbatch, squeue and scancel.
import { execa } from 'execa';
import { z } from 'zod';
import { HostError, InputError } from '../../common/errors.js';

const COMMAND_TIMEOUT_MS = 120_000;
const ENDED = 'BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT'.split(' ');

export interface JobResources {
  partition?: string | undefined;
  /** For each job: `1`, or `a100:2`. */
  gpus?: string | undefined;
  /** Each job's time limit, as sbatch spells it. */
  time?: string | undefined;
  /** Each job's memory, as sbatch spells it. */
  mem?: string | undefined;
  /** Let jobs share nodes. Their `serve` commands would then want the same port. */
  shareNodes?: boolean | undefined;
  /** Further options for sbatch, which override those above. */
  sbatch?: readonly string[] | undefined;
}

export interface JobArray {
  id: string;
  /** Set if sbatch was told to submit to another cluster. */
  cluster: string | undefined;
}

const jobSchema = z
  .tuple([z.string().regex(/^\d+$/), z.string(), z.string(), z.string()])
  .transform(([index, state, node, reason]) => ({ index: Number(index), state, node, reason }));
export type Job = z.output<typeof jobSchema>;

export const hasEnded = ({ state }: Job): boolean => ENDED.includes(state);

interface Answer {
  stdout: string;
  /** Null if the command succeeded. */
  complaint: string | null;
}

async function call(command: string, args: readonly string[], input: string = ''): Promise<Answer> {
  // A user's defaults, such as SQUEUE_PARTITION, could hide the jobs.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(SQUEUE|SCANCEL)_/.test(name)));
  // Detached, so that Ctrl-C cannot end sbatch between submitting a job and naming it.
  const options = { env, extendEnv: false, input, detached: true, reject: false, timeout: COMMAND_TIMEOUT_MS };
  const { code, failed, stdout, stderr, shortMessage } = await execa(command, args, options);
  if (code === 'ENOENT')
    throw new HostError(
      `--slurm needs ${command}, which is not on PATH.`,
      'Run this on a cluster\'s login node. For another scheduler, use --shard and "trialbox merge".',
    );
  return { stdout, complaint: failed ? stderr.trim() || (shortMessage ?? `${command} failed`) : null };
}

/** Slurm has three ways to ask for memory, and refuses a job that uses two. Options override its variables. */
export function namesMemory({ mem, sbatch = [] }: JobResources): boolean {
  const isInEnv = ['NODE', 'CPU', 'GPU'].some((unit) => process.env[`SBATCH_MEM_PER_${unit}`]);
  return mem !== undefined || isInEnv || sbatch.some((option) => /^--mem(=|-per-)/.test(option));
}

export function resourceOptions(resources: JobResources): string[] {
  const { partition, gpus, time, shareNodes, sbatch = [] } = resources;
  // --exclusive gives a job every CPU, and still only the site's default memory. 0 asks for all that the node has.
  const mem = shareNodes || namesMemory(resources) ? resources.mem : '0';
  return [
    '--nodes=1',
    // The jobs need the API keys and PATH, whatever the site's default.
    '--export=ALL',
    '--requeue',
    ...(shareNodes ? [] : ['--exclusive']),
    ...(mem === undefined ? [] : [`--mem=${mem}`]),
    ...(partition === undefined ? [] : [`--partition=${partition}`]),
    // Unlike --gpus, this works with every select plugin.
    ...(gpus === undefined ? [] : [`--gres=gpu:${gpus}`]),
    ...(time === undefined ? [] : [`--time=${time}`]),
    ...sbatch,
  ];
}

async function sbatch(options: readonly string[], script: string): Promise<string> {
  const { stdout, complaint } = await call('sbatch', options, script);
  if (complaint === null) return stdout;
  throw new HostError(`Slurm refuses the job:\n${complaint}`, 'Check --partition, --gpus, --mem, --time and --sbatch.');
}

/** Asks whether Slurm would take such jobs, and submits nothing. */
export async function assertSubmittable(resources: JobResources, runsDir: string): Promise<void> {
  // A backslash makes Slurm take the whole name of a log literally, %a included.
  if (runsDir.includes('\\'))
    throw new InputError(`Slurm cannot write logs under ${runsDir}.`, 'Choose a path with no backslash with --runs.');
  await sbatch([...resourceOptions(resources), '--test-only'], '#!/bin/sh\n');
}

export interface Submission extends JobResources {
  name: string;
  script: string;
  jobs: number;
  /** Job i appends to `<logStem>-<i>.log`. */
  logStem: string;
}

export async function submitArray({ name, script, jobs, logStem, ...resources }: Submission): Promise<JobArray> {
  const fixed = [`--array=1-${jobs}`, `--output=${logStem.replaceAll('%', '%%')}-%a.log`, '--open-mode=append'];
  const answer = await sbatch([`--job-name=${name}`, ...resourceOptions(resources), ...fixed, '--parsable'], script);
  const [, id, cluster] = /^(\d+)(?:;(\S+))?$/m.exec(answer) ?? [];
  if (id === undefined) throw new HostError(`sbatch named no job: ${answer}`, 'Look for it with "squeue --me".');
  return { id, cluster };
}

const clusterOption = ({ cluster }: JobArray): string[] => (cluster === undefined ? [] : [`--clusters=${cluster}`]);

/** Slurm lists a job for some minutes after its end (MinJobAge), so no accounting database is needed. */
export async function listJobs(array: JobArray): Promise<Job[]> {
  const options = [`--jobs=${array.id}`, '--array', '--states=all', '--noheader', '--format=%K|%T|%N|%r'];
  const { stdout, complaint } = await call('squeue', [...options, ...clusterOption(array)]);
  if (complaint !== null && !complaint.includes('Invalid job id')) throw new HostError(complaint);
  return stdout.split('\n').flatMap((line) => jobSchema.safeParse(line.trim().split('|')).data ?? []);
}

export async function cancelJobs(array: JobArray): Promise<void> {
  const { complaint } = await call('scancel', ['--quiet', ...clusterOption(array), array.id]);
  if (complaint !== null) throw new HostError(complaint);
}
