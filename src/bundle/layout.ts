// The one place that knows where things lie in a bundle, and which of them hold text from a task or an agent.
import path from 'node:path';

/** The version of a bundle's layout. run.json and regrade.json give it as their `schemaVersion`. */
export const BUNDLE_FORMAT = 2;
/** The version of every other document. */
export const SCHEMA_VERSION = 1;
export const SUMS = 'SHA256SUMS';
/** Ends the name of a content file that is stored encrypted. */
export const ENCRYPTED = '.age';

export const RUN_FILES = {
  run: 'run.json',
  summary: 'summary.json',
  audit: 'audit.json',
  report: 'report.html',
  decisions: 'decisions.jsonl',
  /** How each setup stood against --baseline. */
  gate: 'gate.json',
  /** An audit's judges' votes. */
  votes: 'votes.jsonl',
  log: 'run.log',
  /** An encrypted file cannot be added to, so in place of run.log each process has a file here. */
  logs: 'logs',
  slurm: 'slurm',
  commandLine: 'inputs/command.json',
  /** Only in an encrypted bundle: the config with the commands that run.json gives as digests. */
  config: 'inputs/config.json',
  tasks: 'inputs/tasks',
  hiddenTests: 'inputs/hidden-tests',
  trials: 'trials',
  /** Each regrade has a numbered folder here, with its record and its own `inputs/`. */
  grades: 'grades',
  /** What `bundle prune` has removed. Lines are only ever added. */
  pruned: 'pruned.jsonl',
  signatures: 'signatures',
  /** Only in an export that leaves content out. */
  export: 'export.json',
  /** Only in a run that came through `bundle import`. */
  imported: 'imported.json',
  /** Present only while the run is being worked on, or after a crash. */
  claims: '.claims',
} as const;

/** In `grades/<n>/` of a run. Written last: until it is there, no trial's `grades/<n>/` counts. */
export const REGRADE_FILE = 'regrade.json';
/** In `inputs/tasks/<id>/` of an encrypted bundle of format 1, all that a task would have in `inputs/`: names are content too. */
export const TASK_ARCHIVE = 'task.tar';

/** In `inputs/<class>/`, beside the snapshots that they start from: the tasks of that class. */
export const TASKS_ARCHIVE = 'tasks.tar.gz';

export const inputsOfClass = (classification: string): string => path.join('inputs', classification);

export const TRIAL_FILES = {
  trial: 'trial.json',
  boundaries: 'boundaries.json',
  details: 'details.json',
  stdout: 'stdout.log',
  stderr: 'stderr.log',
  events: 'events.jsonl',
  model: 'model.jsonl',
  network: 'network.jsonl',
  gpu: 'gpu.jsonl',
  status: 'git-status.txt',
  diffStat: 'diff-stat.txt',
  patch: 'changes.patch',
  tests: 'tests',
  /** The logs of the agent's services. Those of the verifier's are in tests/. */
  services: 'services',
  attempts: 'attempts',
  /** Each later grade has a numbered folder here, with its own trial.json, details.json, tests/ and sums. */
  grades: 'grades',
} as const;

export function trialDir(runDir: string, trialId: string): string {
  return path.join(runDir, RUN_FILES.trials, trialId);
}

/** The folder of regrade `n`, in the folder of a run or of a trial. */
export const gradeDir = (dir: string, n: number): string => path.join(dir, RUN_FILES.grades, String(n));

export const plainName = (file: string): string => (file.endsWith(ENCRYPTED) ? file.slice(0, -ENCRYPTED.length) : file);

// The functions below take a path from the root of a bundle, as it is on disk.

/** A signed statement, or the signature that lies beside it. */
export const SIGNATURE_FILE: RegExp = /^signatures\/[\w-]+\.json(\.sig)?$/;

const METADATA = [
  /^(pruned\.jsonl|gate\.json|export\.json|imported\.json)$/,
  SIGNATURE_FILE,
  /^(run\.json|summary\.json|audit\.json|decisions\.jsonl|inputs\/command\.json|SHA256SUMS)$/,
  /^grades\/\d+\/(regrade\.json|SHA256SUMS)$/,
  /^trials\/[^/]+\/((attempts|grades)\/\d+\/)?(trial\.json|boundaries\.json|gpu\.jsonl|SHA256SUMS)$/,
];

/** Metadata is ids, numbers, codes and the operator's own settings. All else, known or not, is content. */
export function kindOf(file: string): 'metadata' | 'content' {
  return METADATA.some((pattern) => pattern.test(file)) ? 'metadata' : 'content';
}

/** Whether no sum covers the file, since it is derived, or grows for as long as the run is worked on. */
export function isUnsummed(file: string): boolean {
  const { summary, audit, report, decisions, votes, log, logs, slurm, claims, pruned, imported, gate } = RUN_FILES;
  const [first] = file.split('/');
  return (
    [SUMS, summary, audit, report, decisions, votes, log, pruned, imported, gate].includes(file) ||
    SIGNATURE_FILE.test(file) ||
    [logs, slurm, claims].some((folder) => folder === first)
  );
}

/**
 * Whether the file lists the sums of others, by their paths from its own folder. The run's list covers all other lists.
 * Those of hidden tests are content, since they hold the names of the files.
 */
export function isSumsFile(file: string): boolean {
  return /^((trials\/[^/]+\/)?(grades\/\d+\/)?|(grades\/\d+\/)?inputs\/hidden-tests\/[^/]+\/)SHA256SUMS$/.test(file);
}

/** The task or the trial that a file belongs to. Null for a file of the whole run. */
export function ownerOf(file: string): { task: string } | { trial: string } | null {
  const [, trial, task] =
    /^(?:trials\/([^/]+)|(?:grades\/\d+\/)?inputs\/(?:tasks|hidden-tests)\/([^/]+))\//.exec(file) ?? [];
  return trial !== undefined ? { trial } : task !== undefined ? { task } : null;
}
