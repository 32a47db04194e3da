// What the brief says. It reads only metadata, so none of the user's code can end up in it.
import path from 'node:path';
import type { Audit } from '../../audit/audit-schema.js';
import { gradedAudit } from '../../audit/read-audit.js';
import type { Answer } from '../../stats/answer.js';
import { groupBy } from '../../stats/statistics.js';
import { sum } from '../../common/numbers.js';
import { type SetupSummary, type Summary, summarize } from '../../stats/summary.js';
import { ContentReader } from '../../bundle/content.js';
import { type Decision, decisionOn, standingDecisions } from '../../bundle/decisions.js';
import { SCHEMA_VERSION, TRIAL_FILES } from '../../bundle/layout.js';
import { isExcluded } from '../../bundle/outcome.js';
import type { Bundle } from '../../bundle/reader.js';
import { NO_ENGINE, recipientsOf } from '../../bundle/run-schema.js';
import { CLASSIFICATIONS, type Classification } from '../../common/classifications.js';
import { InputError } from '../../common/errors.js';
import { protectionKeys } from '../../config/protection-schema.js';
import { type Choice, type SetupCause, causesOf, choiceOf } from '../choice.js';
import { type ProbedBoundaries, boundariesOf, scriptedModelsOf } from '../conditions.js';
import { destinationsOf } from '../destinations.js';

export interface Brief extends ProbedBoundaries {
  schemaVersion: number;
  runId: string;
  createdAt: string;
  /** The setup that is significantly better than each other one. Null means undecided. */
  best: string | null;
  /** The leader, and those that it is not shown to beat. `reference` and `noop` only check tasks, and never contend. */
  contenders: string[];
  /** An audit has none of these three. */
  answer?: Answer;
  choice?: Choice;
  /** Each setup's commonest cause of failure. */
  causes?: Pick<SetupCause, 'setup' | 'share' | 'text'>[];
  /** None for an audit, whose trials are no measure of a setup's work. */
  setups: SetupSummary[];
  audit?: Omit<Audit, 'inspections'>;
  trials: Record<'planned' | 'counted' | 'unfinished', number>;
  scriptedModels: string[];
  /** By outcome. */
  excluded: Record<string, number>;
  /** The trials with a decision that stands, by that decision. */
  trialDecisions: Record<string, number>;
  decision: Decision | null;
  regrades: number;
  /** `retentionMs` is as the config had it when the run began. Null means kept. */
  classes: { classification: Classification; tasks: number; retentionMs: number | null }[];
  isEncrypted: boolean;
  /** Pruned, or left out of an export. */
  trialsWithoutContent: number;
  sentTo: string[];
  engine: string;
  /** How many trials have each flag, and how many were stopped as `unsafe`. */
  incidents: Record<string, number>;
}

const countEach = (names: readonly string[]): Record<string, number> =>
  Object.fromEntries([...groupBy(names, String)].map(([name, own]) => [name, own.length]));

function findingOf(
  bundle: Bundle,
  summary: Summary,
): Pick<Brief, 'best' | 'contenders' | 'answer' | 'choice' | 'causes'> {
  const choice = choiceOf(bundle, summary);
  const open = choice.rivals.filter(({ standing }) => standing !== 'beaten');
  const contenders = open.some(({ standing }) => standing !== 'not_judged') ? open.map(({ name }) => name) : [];
  const causes = causesOf(bundle)
    .filter(({ setup }, at, all) => setup !== all[at - 1]?.setup)
    .map(({ setup, share, text }) => ({ setup, share, text }));
  const best = choice.verdict === 'best' ? (contenders[0] ?? null) : null;
  return { best, contenders, answer: summary.answer, choice, causes };
}

function auditOf(bundle: Bundle): Brief['audit'] {
  const audit = gradedAudit(bundle);
  if (audit === null) return undefined;
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- they do not fit on one page
  const { inspections, ...grade } = audit;
  return grade;
}

export function buildBrief(bundle: Bundle): Brief {
  const { run, trials, decisions = [], regrades = [] } = bundle;
  if (run.engine.name === NO_ENGINE)
    throw new InputError('A brief is about work in a sandbox, and a deployed agent has none.', 'Leave out --brief.');
  const [summary, standing, content] = [summarize(bundle), standingDecisions(decisions), new ContentReader()];
  const { setups } = summary;
  const audit = auditOf(bundle);
  const total = (key: keyof Brief['trials']): number => sum(setups.map((setup) => setup[key]));
  const judges = audit?.judges.filter(({ calls }) => calls > 0).map(({ host }) => host) ?? [];
  const retention = protectionKeys.retention.safeParse(run.config.retention).data;
  return {
    schemaVersion: SCHEMA_VERSION,
    runId: run.id,
    createdAt: run.createdAt,
    ...(audit ? { best: null, contenders: [], setups: [], audit } : { ...findingOf(bundle, summary), setups }),
    trials: { planned: total('planned'), counted: total('counted'), unfinished: total('unfinished') },
    scriptedModels: scriptedModelsOf(bundle),
    excluded: countEach(trials.map(({ outcome }) => outcome).filter(isExcluded)),
    trialDecisions: countEach(trials.flatMap((trial) => decisionOn(trial, standing)?.decision ?? [])),
    decision: standing.get(null) ?? null,
    regrades: regrades.length,
    classes: CLASSIFICATIONS.toReversed()
      .map((classification) => ({
        classification,
        tasks: run.tasks.filter((task) => task.classification === classification).length,
        retentionMs: retention?.[classification] ?? null,
      }))
      .filter(({ tasks }) => tasks > 0),
    isEncrypted: recipientsOf(run).length > 0,
    trialsWithoutContent: trials.filter(({ dir }) => content.stateOf(path.join(dir, TRIAL_FILES.patch)) === 'absent')
      .length,
    sentTo: [...new Set([...judges, ...destinationsOf(bundle, { metadataOnly: true })])],
    engine: [...new Set([run.engine.name, ...trials.map(({ engine }) => engine)])].join(' and '),
    ...boundariesOf(bundle),
    incidents: countEach(
      trials.flatMap(({ outcome, flags }) => [
        ...flags.map(({ code }) => code),
        ...(outcome === 'unsafe' ? [outcome] : []),
      ]),
    ),
  };
}
