// Which trials of a run are being worked on, as far as its folder tells.
import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { RUN_FILES } from '../../bundle/layout.js';
import { isFromHere, isLeftover } from '../../sandbox/ownership.js';

/** A claim's owner touches it every ten seconds. */
const SILENCE_MS = 120_000;

export function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir);
  } catch {
    return [];
  }
}

/** When each was claimed, by id. The claims that a crash left behind do not count. */
export function runningTrials(runDir: string): Map<string, string> {
  const dir = path.join(runDir, RUN_FILES.claims);
  const running = new Map<string, string>();
  for (const name of namesIn(dir)) {
    try {
      const [owner, { mtimeMs, birthtimeMs }] = [readlinkSync(path.join(dir, name)), lstatSync(path.join(dir, name))];
      const isDead = isFromHere(owner) ? isLeftover(owner) : Date.now() - mtimeMs > SILENCE_MS;
      if (!isDead) running.set(path.parse(name).name, new Date(birthtimeMs || mtimeMs).toISOString());
    } catch {
      // Released just now.
    }
  }
  return running;
}
