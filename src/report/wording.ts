// How the facts of a run are put into words, for every kind of report.
import type { Tally } from '../stats/statistics.js';
import type { SetupSummary } from '../stats/summary.js';
import type { Decision } from '../bundle/decisions.js';
import type { RegradeRecord, RunRecord } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { listSome } from '../common/text.js';
import type { ServerFacts } from '../models/server-facts.js';

/** Joins the parts with commas, and leaves out the empty ones. */
export const join = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(', ');

export const formatScore = (points: number | null | undefined): string =>
  typeof points === 'number' ? String(Number(points.toFixed(1))) : '-';
export const formatPercent = (share: number | null): string => (share === null ? '-' : `${Math.round(share * 100)}%`);
/** Such as `3/4, 75%`. A race may weigh its tasks, and then gives a `rate` that is not the plain quotient. */
export const formatTally = ({ accepted, counted }: Tally, rate: number | null = accepted / counted): string =>
  `${accepted}/${counted}, ${formatPercent(rate)}`;
/** This avoids Intl, since starting that takes longer than formatting a whole transcript. */
export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

/** `over_budget` as "Over budget". */
export const inWords = (code: string): string =>
  (code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ')).replace(/\b(gpu|cpu|vram)\b/gi, (name) =>
    name.toUpperCase(),
  );

export function formatEnergy(joules: number | null): string {
  return joules === null ? '-' : joules < 10_000 ? `${Math.round(joules)} J` : `${(joules / 1000).toFixed(1)} kJ`;
}

export const formatEnergyPerAccepted = ({ energyJPerAccepted: joules, gpuShared }: SetupSummary): string =>
  formatEnergy(joules) + (joules !== null && gpuShared ? ' (shared)' : '');

/** `2026-01-31 20:00 UTC` */
export const formatTime = (iso: string): string => `${iso.slice(0, 16).replace('T', ' ')} UTC`;

export const describeGrade = ({ outcome, score }: Pick<TrialRecord, 'outcome' | 'score'>): string =>
  join(outcome, score && `score ${formatScore(score.total)}`);

export const describeDecision = ({ decision, author, time, reason }: Decision): string =>
  `${decision}, by ${author} on ${formatTime(time)}: ${reason}`;

export const describeRegrade = ({ createdAt, tasks }: Pick<RegradeRecord, 'createdAt' | 'tasks'>): string =>
  `${formatTime(createdAt)}: ${listSome(
    tasks.map(({ id }) => id),
    10,
  )}`;

export function describeAgent({ name, kind, version, tools, approval }: RunRecord['agents'][number]): string {
  const facts = join([kind, version].filter(Boolean).join(' '), approval && `approval ${approval}`);
  return `${name === kind ? '' : `${name}: `}${facts}${tools ? `; tools: ${tools.join(', ') || 'none'}` : ''}`;
}

export function describeServer({
  kind,
  version,
  modelFile,
  quantization,
  servedContext,
  cpuOffload,
  forwardsTo,
}: ServerFacts): string {
  if (kind === 'scripted') return 'a SCRIPTED model, not a real one';
  const server = `${kind === 'other' ? 'server' : kind} ${version ?? 'of unknown version'}`;
  return join(
    server,
    forwardsTo && `forwards to ${forwardsTo.join(' and ')}`,
    modelFile,
    quantization,
    servedContext !== null && `serves ${formatCount(servedContext)} tokens`,
    cpuOffload && 'on the CPU, wholly or in part',
  );
}

export function describeModel(
  { key, name, url, context, reasoning, server }: RunRecord['models'][number],
  seen: ServerFacts | null,
): string {
  const facts = seen ?? server;
  const settings = join(
    `context ${context === null ? 'not declared' : formatCount(context)}`,
    `reasoning ${reasoning ?? 'default'}`,
  );
  const served = name ?? facts?.reportedModel ?? 'the only model';
  return `${served === key ? '' : `${key}: `}${served} at ${url}; ${facts ? `${describeServer(facts)}; ` : ''}${settings}`;
}

/** Null if the trial was recorded without it, or had no turn. */
export function describeSampling({ sampling = [] }: TrialRecord): string | null {
  const settings = sampling.map((one) => join(...Object.entries(one).map((setting) => setting.join(' '))));
  return [...new Set(settings)].map((text) => text || "the server's own").join('; then ') || null;
}

export function describeSandbox({ engine, boundaries }: RunRecord): string {
  if (engine.name === 'none') return 'none: the target is a deployed agent';
  const gaps = boundaries.checks.filter(({ enforced }) => !enforced).map(({ name }) => name);
  return `${engine.name} ${engine.version}${engine.host ? ` on ${engine.host}` : ''}; ${gaps.length === 0 ? `all ${boundaries.checks.length} boundaries hold` : `NOT ENFORCED: ${gaps.join(', ')}`}`;
}

export function describeGpus({ gpus }: RunRecord): string {
  return gpus.length === 0
    ? 'none found, so there are no GPU figures'
    : gpus.map(({ name, uuid }) => name ?? uuid).join(', ');
}

export function describeGpuUse(
  gpu: NonNullable<TrialRecord['gpu']>,
  { gpus }: Pick<RunRecord, 'gpus'>,
  formatVram: (MiB: number) => string,
): string {
  const names = gpus.filter(({ uuid }) => uuid in gpu.devices).map(({ name }) => name);
  const figures = join(
    gpu.peakVramMiB !== null && `peak ${formatVram(gpu.peakVramMiB)}`,
    gpu.meanUtilizationPct !== null && `${Math.round(gpu.meanUtilizationPct)}% busy`,
    gpu.energyJ !== null && formatEnergy(gpu.energyJ),
    gpu.energyAboveIdleJ !== null && `${formatEnergy(gpu.energyAboveIdleJ)} above idle`,
    Boolean(gpu.throttledPct) && `throttled ${gpu.throttledPct}% of the time`,
    gpu.shared && 'shared with other work',
  );
  return [join(...names), figures || 'too short to sample'].filter(Boolean).join(': ');
}
