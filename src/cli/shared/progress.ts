import { createLogUpdate } from 'log-update';
import type { RunObserver } from '../../batch/observer.js';
import { setupName } from '../../stats/summary.js';
import type { PlannedTrial } from '../../bundle/run-schema.js';
import { now } from '../../common/clock.js';
import { clip, plural } from '../../common/text.js';
import { formatDuration } from '../../common/units.js';
import { oneLine, paintOutcome, printable, screenOf } from '../../report/terminal.js';
import { formatScore } from '../../report/wording.js';
import type { GpuMonitor } from '../../telemetry/gpu-monitor.js';
import type { TrialProgress } from '../../trial/context.js';

const REDRAW_MS = 250;
const BAR_WIDTH = 20;

export interface Progress extends RunObserver {
  stop(): void;
}

const labelOf = (trial: PlannedTrial): string =>
  oneLine(`${trial.task}${trial.repetition > 1 ? ` #${trial.repetition}` : ''}  ${setupName(trial)}`);

function gpuLine(gpu: GpuMonitor | undefined): string[] {
  return (gpu?.latest() ?? []).map(({ utilizationPct, vramUsedMiB, powerW }) => {
    const figure = (value: number | null, unit: string): string =>
      value === null ? `? ${unit}` : `${Math.round(value)} ${unit}`;
    return `  GPU  ${figure(utilizationPct, '%')}  ${figure(vramUsedMiB, 'MiB')}  ${figure(powerW, 'W')}`;
  });
}

/** Plain lines on stderr, and below them, on a terminal, what is going on right now. */
export function showProgress(stream: NodeJS.WriteStream = process.stderr): Progress {
  const { colors } = screenOf(stream);
  const live = stream.isTTY && stream.columns > 0 && process.env.TERM !== 'dumb' ? createLogUpdate(stream) : null;
  const active = new Map<string, { trial: PlannedTrial; progress: TrialProgress; since: number }>();
  let run: { total: number; pending: number; gpu?: GpuMonitor; isRace?: boolean; startedAt: number } | undefined;
  let ended = 0;

  const doneCount = (): number => (run ? run.total - run.pending + ended : 0);
  const eta = (): string =>
    run && ended > 0 && ended < run.pending
      ? `ETA ${run.isRace ? 'at most ' : ''}${formatDuration(((now() - run.startedAt) / ended) * (run.pending - ended))}`
      : '';
  const draw = (): void => {
    if (run === undefined || live === null) return;
    const filled = Math.round((doneCount() / Math.max(1, run.total)) * BAR_WIDTH);
    const working = [...active.values()]
      .filter(({ progress }) => progress.phase !== 'waiting')
      .map(({ trial, progress: { phase, turns, toolCalls }, since }) => {
        const work =
          phase === 'working' && turns > 0 ? `, ${plural(turns, 'turn')}, ${plural(toolCalls, 'tool call')}` : '';
        return `  ${labelOf(trial)}  ${phase} ${formatDuration(now() - since)}${work}`;
      });
    const bar = `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)}  ${doneCount()}/${run.total}  ${eta()}`;
    live(
      [
        bar,
        ...[...working.slice(0, 10), ...gpuLine(run.gpu)].map((line) => colors.dim(clip(line, stream.columns - 1))),
      ].join('\n'),
    );
  };
  const print = (line: string): void => {
    live?.clear();
    stream.write(`${line}\n`);
    draw();
  };
  const timer = live && setInterval(draw, REDRAW_MS).unref();

  return {
    onStatus: (line) => print(colors.dim(printable(line))),
    onWarning: (message) => print(`${colors.yellow('warning:')} ${printable(message)}`),
    onStart: (start) => {
      run = { ...start, startedAt: now() };
      ended = 0;
      print(
        colors.dim(
          printable(
            `Running ${start.isRace && start.pending > 0 ? 'up to ' : ''}${plural(start.pending, 'trial')} into ${start.runDir}`,
          ),
        ),
      );
    },
    onTrialProgress: (trial, progress) => {
      const known = active.get(trial.id);
      if (progress === null) active.delete(trial.id);
      else
        active.set(trial.id, {
          trial,
          progress,
          since: known?.progress.phase === progress.phase ? known.since : now(),
        });
    },
    onTrialEnd: (trial, willRetry) => {
      if (!willRetry && trial.outcome !== 'interrupted') ended++;
      const result = willRetry ? ', will be retried' : trial.score ? ` ${formatScore(trial.score.total)}` : '';
      const tail = live === null && eta() !== '' ? `  (${eta()})` : '';
      print(`[${doneCount()}/${run?.total}] ${labelOf(trial)}  ${paintOutcome(trial.outcome, colors)}${result}${tail}`);
    },
    stop: () => {
      clearInterval(timer ?? undefined);
      run = undefined;
      live?.clear();
      live?.done();
    },
  };
}
