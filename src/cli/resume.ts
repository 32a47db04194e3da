import { type ResumeOptions, resumeRun } from '../batch/run.js';
import { runBatch } from './batch-command.js';
import { type RunsFlags, locateRun } from './runs-folder.js';

export async function resume(name: string, flags: RunsFlags & ResumeOptions): Promise<number> {
  const runDir = await locateRun(name, flags);
  const { exitCode } = await runBatch(flags, (hooks) => resumeRun(runDir, { ...flags, ...hooks }));
  return exitCode;
}
