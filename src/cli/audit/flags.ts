// The `audit` key of the config, with the flags laid over it.
import { type JudgeFlags, chooseJudges } from '../../audit/judges/choose.js';
import type { Lineage } from '../../audit/judges/kinship.js';
import type { SessionOptions } from '../../batch/session.js';
import { InputError } from '../../common/errors.js';
import { validate } from '../../common/user-files.js';
import { type AuditConfig, auditConfigSchema } from '../../config/audit-schema.js';
import type { Overrides } from '../../config/overrides.js';
import type { ClosingFlags } from '../shared/batch-command.js';
import type { SlurmFlags } from '../run/slurm-flags.js';
import type { RunsFlags } from '../shared/runs-folder.js';

export interface AuditFlags
  extends
    RunsFlags,
    Omit<ClosingFlags, 'audit'>,
    SlurmFlags,
    JudgeFlags,
    Pick<SessionOptions, 'until'>,
    Pick<Overrides, 'modelUrl' | 'concurrency' | 'sandbox'>,
    Pick<AuditConfig, 'agent' | 'model' | 'suite' | 'seed' | 'vendor' | 'family' | 'price'> {
  endpoint?: string;
  adapter?: string;
  fixture?: string;
  apiKeyEnv?: string;
  header?: string[];
  headerEnv?: string[];
  systemPrompt?: string;
  notesAs?: AuditConfig['notesAs'];
  timeout?: string;
  maxRequests?: number;
  mock?: boolean;
  regrade?: string;
  inspection?: string[];
  minScore?: string;
  dryRun?: boolean;
  yes?: boolean;
  judgeBudget?: number;
  judgeCost?: number;
}

export function readMinShare(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d*\.?\d+$/.test(text) && Number(text) <= 1) return Number(text);
  throw new InputError(`--min-score: "${text}" is not an audit's score.`, 'Give a number from 0 to 1, such as 0.85.');
}

export function withFlags(config: AuditConfig, flags: AuditFlags, model: Lineage): AuditConfig {
  const { agent, suite, seed, price, vendor = config.vendor, family = config.family, inspection } = flags;
  const given = {
    agent,
    model: flags.model,
    suite,
    seed,
    price,
    vendor,
    family,
    minScore: readMinShare(flags.minScore),
  };
  const changed = {
    ...config,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    inspections: inspection ?? (suite === undefined ? config.inspections : undefined),
    judges: chooseJudges(config.judges, flags, { ...model, vendor, family }),
    judgeBudget: {
      calls: flags.judgeBudget ?? config.judgeBudget.calls,
      cost: flags.judgeCost ?? config.judgeBudget.cost,
    },
  };
  return validate(auditConfigSchema, changed, () => 'the command line');
}
