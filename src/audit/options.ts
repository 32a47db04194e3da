// What a caller may ask of an audit, and how that is laid over the `audit` key of the config.
import type { RunObserver } from '../batch/observer.js';
import type { StartOptions } from '../batch/run.js';
import type { RunResult } from '../batch/session.js';
import { validate } from '../common/user-files.js';
import { type AuditConfig, auditConfigSchema } from '../config/audit-schema.js';
import type { Places } from '../config/load.js';
import type { Overrides } from '../config/overrides.js';
import { type JudgeFlags, chooseJudges } from './judges/choose.js';
import type { Lineage } from './judges/kinship.js';

/** Each is the flag of `trialbox audit` with that name. */
export interface AuditOptions
  extends
    Places,
    JudgeFlags,
    Pick<StartOptions, 'until' | 'commandLine'>,
    Pick<Overrides, 'modelUrl' | 'sandbox'>,
    Pick<AuditConfig, 'agent' | 'model' | 'suite' | 'seed' | 'vendor' | 'family' | 'price' | 'minScore'>,
    Pick<AuditConfig, 'adapter' | 'fixture' | 'systemPrompt' | 'notesAs' | 'timeout' | 'maxRequests'> {
  endpoint?: string;
  apiKeyEnv?: string;
  header?: string[];
  headerEnv?: string[];
  mock?: boolean;
  concurrency?: number | undefined;
  inspection?: string[];
  judgeBudget?: number;
  judgeCost?: number;
  identity?: string | undefined;
  slurm?: boolean;
}

/** Fills a bundle, which is then graded. */
export type Work = (hooks: { observer: RunObserver; signal: AbortSignal }) => Promise<RunResult>;

export function withOptions(config: AuditConfig, options: AuditOptions, lineage: Lineage): AuditConfig {
  const { agent, model, suite, seed, price, minScore, vendor = config.vendor, family = config.family } = options;
  const given = { agent, model, suite, seed, price, minScore, vendor, family };
  const changed = {
    ...config,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    inspections: options.inspection ?? (suite === undefined ? config.inspections : undefined),
    judges: chooseJudges(config.judges, options, { ...lineage, vendor, family }),
    judgeBudget: {
      calls: options.judgeBudget ?? config.judgeBudget.calls,
      cost: options.judgeCost ?? config.judgeBudget.cost,
    },
  };
  return validate(auditConfigSchema, changed, () => 'the command line');
}
