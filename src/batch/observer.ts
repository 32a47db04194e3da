import type { StoredTrial } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import type { GpuMonitor } from '../telemetry/gpu-monitor.js';
import type { TrialProgress } from '../trial/context.js';

/** How a run tells its caller what it is doing. */
export interface RunObserver {
  /** A step that may take a while. */
  onStatus(line: string): void;
  onWarning(message: string): void;
  /** With no `gpu`, the trials run on other machines. A race may end before it has run all that is pending. */
  onStart(start: { runDir: string; total: number; pending: number; gpu?: GpuMonitor; isRace?: boolean }): void;
  /** Null when this process stops working on the trial. */
  onTrialProgress(trial: PlannedTrial, progress: TrialProgress | null): void;
  onTrialEnd(trial: StoredTrial, willRetry: boolean): void;
}

/** A plain object that is safe to spread, even if `observer` is of a class. What it lacks does nothing. */
export function completeObserver(observer: Partial<RunObserver> = {}): RunObserver {
  return {
    onStatus: (line) => observer.onStatus?.(line),
    onWarning: (message) => observer.onWarning?.(message),
    onStart: (start) => observer.onStart?.(start),
    onTrialProgress: (trial, progress) => observer.onTrialProgress?.(trial, progress),
    onTrialEnd: (trial, willRetry) => observer.onTrialEnd?.(trial, willRetry),
  };
}

export const SILENT: RunObserver = completeObserver();
