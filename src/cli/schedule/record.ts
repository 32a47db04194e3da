import { writeFileSync } from 'node:fs';
import type { RunObserver } from '../../batch/observer.js';

/** The flags of `run` that a schedule's script uses. */
export interface ScheduledFlags {
  check?: boolean;
  recordIn?: string;
}

/** Notes the run's folder before its first trial, so that the next night finds the run even after a power cut. */
export function recordingIn<Hooks extends { observer: RunObserver }>(file: string | undefined, hooks: Hooks): Hooks {
  if (file === undefined) return hooks;
  const onStart: RunObserver['onStart'] = (start) => {
    writeFileSync(file, start.runDir, { mode: 0o600, flush: true });
    hooks.observer.onStart(start);
  };
  return { ...hooks, observer: { ...hooks.observer, onStart } };
}
