import { mkdirSync, readdirSync, rmSync, rmdirSync } from 'node:fs';
import path from 'node:path';
import { onStopSignals } from '../../common/signals.js';
import { isLeftover, newResourceName } from '../../common/ownership.js';

/** Removes `dir` and those above it as far as `top`, while they are empty. */
function removeEmpty(dir: string, top: string): void {
  try {
    for (let at = dir; at.startsWith(top); at = path.dirname(at)) rmdirSync(at);
  } catch {
    // The folder is not empty, as when it holds the result.
  }
}

/**
 * Lends `work` a hidden, private folder in `parent`, so that it can move its result into place in one step. The
 * folder goes when the work ends or is interrupted, and after a kill when the next one is made.
 */
export async function withDraft<T>(parent: string, work: (draft: string) => Promise<T>): Promise<T> {
  const firstMade = mkdirSync(parent, { recursive: true, mode: 0o700 });
  const draft = path.join(parent, `.${newResourceName()}`);
  const remove = (dir: string): void => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  const cleanUp = (): void => {
    releaseSignals();
    remove(draft);
    if (firstMade !== undefined) removeEmpty(parent, firstMade);
  };
  const onSignal = (signal: NodeJS.Signals): void => {
    cleanUp();
    process.kill(process.pid, signal);
  };
  const releaseSignals = onStopSignals(onSignal);
  try {
    for (const name of readdirSync(parent)) if (isLeftover(name.slice(1))) remove(path.join(parent, name));
    mkdirSync(draft, { mode: 0o700 });
    return await work(draft);
  } finally {
    cleanUp();
  }
}
