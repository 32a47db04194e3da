// The one place that knows where things lie in a bundle.
import path from 'node:path';

export const SCHEMA_VERSION = 1;
export const SUMS = 'SHA256SUMS';

export const RUN_FILES = {
  run: 'run.json',
  summary: 'summary.json',
  report: 'report.html',
  decisions: 'decisions.jsonl',
  log: 'run.log',
  commandLine: 'inputs/command.json',
  tasks: 'inputs/tasks',
  hiddenTests: 'inputs/hidden-tests',
  trials: 'trials',
  /** Present only while the run is being worked on, or after a crash. */
  claims: '.claims',
} as const;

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
  attempts: 'attempts',
} as const;

export function trialDir(runDir: string, trialId: string): string {
  return path.join(runDir, RUN_FILES.trials, trialId);
}
