// How long the command takes to read a large run and give its answer.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { figure } from '../findings.mjs';
import { writeMadeUpRun } from '../made-up-run.mjs';
import { MAIN } from '../measure.mjs';

/** @type {import('../main.mjs').Row} */
export async function answer({ rounds = 5 }) {
  const dir = mkdtempSync(path.join(tmpdir(), 'trialbox-bench-'));
  try {
    const runDir = path.join(dir, '20260101-000000-large');
    writeMadeUpRun(runDir, { trials: 5000, events: 4 });
    const seconds = Array.from({ length: rounds }, () => {
      const startedAt = performance.now();
      const shown = execFileSync(process.execPath, [MAIN, 'show', runDir], { cwd: dir, encoding: 'utf8' });
      if (!shown.includes('Answer')) throw new Error('"show" gave no answer.');
      return (performance.now() - startedAt) / 1000;
    });
    return [figure('`show` with its answer, on 5,000 trials of format 1', seconds, { unit: 's', under: 2 })];
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
