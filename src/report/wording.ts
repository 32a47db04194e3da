// How the facts of a run are put into words, for every kind of report.
import type { Decision } from '../bundle/decisions.js';
import type { RegradeRecord, RunRecord } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { listSome } from '../common/text.js';
import type { ServerFacts } from '../models/server-facts.js';

const join = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(', ');

export const formatScore = (points: number | null | undefined): string =>
  (points ?? null) === null ? '-' : String(Number(points?.toFixed(1)));
export const formatPercent = (share: number | null): string => (share === null ? '-' : `${Math.round(share * 100)}%`);
export const formatCount = (count: number): string => count.toLocaleString('en-US');

export function formatEnergy(joules: number | null): string {
  return joules === null ? '-' : joules < 10_000 ? `${Math.round(joules)} J` : `${(joules / 1000).toFixed(1)} kJ`;
}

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
}: ServerFacts): string {
  if (kind === 'scripted') return 'a SCRIPTED model, not a real one';
  const server = `${kind === 'other' ? 'server' : kind} ${version ?? 'of unknown version'}`;
  return join(
    server,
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

export function describeSandbox({ engine, boundaries }: RunRecord): string {
  if (engine.name === 'none') return 'none: the target is a deployed agent';
  const gaps = boundaries.checks.filter(({ enforced }) => !enforced).map(({ name }) => name);
  return `${engine.name} ${engine.version}; ${gaps.length === 0 ? `all ${boundaries.checks.length} boundaries hold` : `NOT ENFORCED: ${gaps.join(', ')}`}`;
}

export function describeGpus({ gpus }: RunRecord): string {
  return gpus.length === 0
    ? 'none found, so there are no GPU figures'
    : gpus.map(({ name, uuid }) => name ?? uuid).join(', ');
}
