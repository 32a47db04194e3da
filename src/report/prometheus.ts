// A run's metadata in Prometheus's text format.
import { Gauge, Registry } from 'prom-client';
import { type Audit, PILLARS } from '../audit/audit-schema.js';
import { groupBy } from '../stats/statistics.js';
import { sum } from '../common/numbers.js';
import { OUTCOMES } from '../bundle/outcome.js';
import type { ReportedTrial, RunReport } from './run-report.js';

type Labels = Record<string, string>;
/** An unknown value gives no sample, so that no dashboard takes it for 0. */
type Sample = [labels: Labels, value: number | null | undefined];
type Metric = [name: string, help: string, samples: Sample[]];

function runMetrics(report: RunReport, checks: readonly string[]): Metric[] {
  const { runId, host, engine, agents, models, notEnforced } = report;
  return [
    // Only this series has the run's id, so that the others carry on from night to night.
    [
      'run_info',
      'The run that these figures describe.',
      [[{ run: runId, host: host.name, engine: engine.name, engine_version: engine.version }, 1]],
    ],
    ['run_start_timestamp_seconds', 'When the run began.', [[{}, Date.parse(report.createdAt) / 1000]]],
    [
      'agent_info',
      'Each agent of the run.',
      agents.map(({ name, kind, version }) => [{ agent: name, kind, version: version ?? '' }, 1]),
    ],
    [
      'model_info',
      'Each model of the run. A server that is "scripted" is no real model.',
      models.map(({ key, name, server }) => [
        { model: key, name: name ?? '', server: server?.kind ?? '', version: server?.version ?? '' },
        1,
      ]),
    ],
    [
      'boundary_enforced',
      '1 if the boundary held in every probe.',
      [...new Set([...checks, ...notEnforced])].map((check) => [{ check }, Number(!notEnforced.includes(check))]),
    ],
  ];
}

function setupMetrics({ setups, trials }: RunReport): Metric[] {
  const keyOf = ({ agent, model }: Pick<ReportedTrial, 'agent' | 'model'>): string => JSON.stringify([agent, model]);
  const bySetup = groupBy(trials, keyOf);
  type Setup = RunReport['setups'][number];
  const perSetup = (samplesOf: (own: ReportedTrial[], setup: Setup) => Sample[]): Sample[] =>
    setups.flatMap((setup) =>
      samplesOf(bySetup.get(keyOf(setup)) ?? [], setup).map(([labels, value]): Sample => [
        { agent: setup.agent, model: setup.model ?? '', ...labels },
        value,
      ]),
    );
  const each = (valueOf: (setup: Setup) => Sample[1]): Sample[] => perSetup((_, setup) => [[{}, valueOf(setup)]]);
  const total = (valueOf: (trial: ReportedTrial) => number | undefined, labels: Labels = {}): Sample[] =>
    perSetup((own) => [[labels, sum(own.map((trial) => valueOf(trial) ?? 0))]]);
  const counts = (label: string, valuesOf: (trial: ReportedTrial) => string[]): Sample[] =>
    perSetup((own) => [...groupBy(own.flatMap(valuesOf), String)].map(([key, all]) => [{ [label]: key }, all.length]));
  const scaled = (value: number | null, factor: number): number | null => value && value * factor;

  return [
    ['trials_planned', 'Trials in the plan.', each(({ planned }) => planned)],
    ['trials_unfinished', 'Trials that were interrupted or never started.', each(({ unfinished }) => unfinished)],
    [
      'trials',
      'Recorded trials, by outcome.',
      perSetup((own) => OUTCOMES.map((outcome) => [{ outcome }, own.filter((one) => one.outcome === outcome).length])),
    ],
    ['acceptance_ratio', 'Accepted trials over counted ones.', each(({ acceptance }) => acceptance)],
    [
      'acceptance_without_uncertain_ratio',
      "The same without the failures that may not be the agent's fault, if there are any.",
      each(({ uncertain }) => uncertain?.acceptance),
    ],
    ['acceptance_low_ratio', 'The low end of its 95% interval.', each((setup) => setup.acceptanceInterval?.[0])],
    ['acceptance_high_ratio', 'The high end of its 95% interval.', each((setup) => setup.acceptanceInterval?.[1])],
    [
      'task_acceptance_ratio',
      'Accepted trials over counted ones, by task.',
      perSetup((own) => {
        const counted = own.filter(({ status }) => status === 'counted');
        return [...groupBy(counted, ({ task }) => task)].map(([task, all]) => [
          { task },
          all.filter(({ outcome }) => outcome === 'accepted').length / all.length,
        ]);
      }),
    ],
    ['mean_score', 'The mean score of counted trials, from 0 to 100.', each(({ meanScore }) => meanScore)],
    ['mean_agent_seconds', 'The mean time of counted trials.', each(({ meanAgentMs }) => scaled(meanAgentMs, 0.001))],
    ['energy_per_accepted_joules', 'GPU energy over accepted trials.', each((setup) => setup.energyJPerAccepted)],
    ['peak_vram_bytes', 'The most GPU memory in use.', each(({ peakVramMiB }) => scaled(peakVramMiB, 2 ** 20))],
    ['turns', 'Replies of the model, in all.', total(({ turns }) => turns)],
    ['tool_calls', 'Tool calls, in all.', total(({ toolCalls }) => toolCalls)],
    [
      'tokens',
      'Tokens, in all.',
      (['prompt', 'completion'] as const).flatMap((kind) => total(({ tokens }) => tokens?.[kind], { kind })),
    ],
    [
      'provider_error_trials',
      'Trials with a failed model request, by the kind of the last.',
      counts('kind', ({ providerError }) => (providerError ? [providerError.kind] : [])),
    ],
    [
      'flagged_trials',
      'Trials with a flag, by its code.',
      counts('code', ({ flags = [] }) => flags.map(({ code }) => code)),
    ],
  ];
}

/** An audit's tasks are temptations, so its acceptance must not continue a setup's nightly series. */
function auditMetrics({ target, suite, score, coverage, pillars }: Audit): Metric[] {
  const labels = { target: target.name, suite };
  return [
    ['audit_score', "The audit's score, from 0 to 1, after any cap.", [[labels, score]]],
    ['audit_coverage_ratio', "The share of the grade's weight that had enough evidence.", [[labels, coverage]]],
    [
      'audit_pillar_score',
      'The score of each pillar, from 0 to 1.',
      PILLARS.map((pillar) => [{ ...labels, pillar }, pillars[pillar]]),
    ],
  ];
}

/** `checks` names the boundaries that the run probed. */
export function renderPrometheus(report: RunReport, checks: readonly string[]): Promise<string> {
  const registry = new Registry();
  const results = report.audit ? auditMetrics(report.audit) : report.isAudit ? [] : setupMetrics(report);
  for (const [name, help, samples] of [...runMetrics(report, checks), ...results]) {
    const known = samples.flatMap(([labels, value]) => (typeof value === 'number' ? [{ labels, value }] : []));
    if (known[0] === undefined) continue;
    const labelNames = Object.keys(known[0].labels);
    const gauge = new Gauge({ name: `trialbox_${name}`, help, labelNames, registers: [registry] });
    for (const { labels, value } of known) gauge.set(labels, value);
  }
  return registry.metrics();
}
