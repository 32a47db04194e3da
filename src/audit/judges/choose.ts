// The judges that the flags ask for.
import { InputError } from '../../common/errors.js';
import { spelledAs, suggest } from '../../common/text.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import { HOSTED_VENDORS, type JudgeConfig, type JudgePrice } from '../../config/judge-schema.js';
import { HOSTED } from './judge.js';
import { type Lineage, relationOf } from './kinship.js';

export interface JudgeFlags {
  /** Names from the config, hosted vendors, `auto` or `none`. */
  judge?: string[] | undefined;
  judgeUrl?: string | undefined;
  judgeModel?: string | undefined;
  judgeKeyEnv?: string | undefined;
  judgePrice?: JudgePrice | undefined;
  judgeClearance?: JudgeConfig['clearance'];
}

/** The first hosted vendor whose key is set, and who is not kin to the model under audit. */
export function independentVendor(audited: Lineage): string | undefined {
  return HOSTED_VENDORS.find((vendor) => {
    const { url, name, apiKeyEnv } = HOSTED[vendor];
    const relation = relationOf({ url, names: [name], vendor }, audited);
    return Boolean(process.env[apiKeyEnv]?.trim()) && (relation === 'independent' || relation === 'unknown');
  });
}

export function chooseJudges(
  configured: AuditConfig['judges'],
  flags: JudgeFlags,
  audited: Lineage,
): AuditConfig['judges'] {
  const { judge: wanted, judgeUrl: url, judgeModel: name, judgeKeyEnv: apiKeyEnv, judgePrice: price } = flags;
  const choices = [...Object.keys(configured), ...HOSTED_VENDORS, 'auto', 'none'];
  const entryFor = (typed: string): [string, JudgeConfig][] => {
    const key = spelledAs(typed, choices) ?? typed;
    if (Object.hasOwn(configured, key)) return [[key, configured[key] ?? {}]];
    if (key === 'none') return [];
    const vendor = key === 'auto' ? independentVendor(audited) : HOSTED_VENDORS.find((known) => known === key);
    if (vendor !== undefined) return [[vendor, configured[vendor] ?? {}]];
    const keys = Object.values(HOSTED).map((hosted) => hosted.apiKeyEnv);
    throw key === 'auto'
      ? new InputError('--judge auto: no independent vendor has a key here.', `Set one of ${keys.join(', ')}.`)
      : new InputError(`--judge: there is no judge "${key}".`, suggest(key, choices));
  };
  const { judgeClearance: clearance } = flags;
  const own = {
    ...(clearance && { clearance }),
    ...(name && { name }),
    ...(apiKeyEnv && { apiKeyEnv }),
    ...(price && { price }),
  };
  const named = (wanted ?? (url === undefined ? Object.keys(configured) : [])).flatMap(entryFor);
  if (url !== undefined) return Object.fromEntries([...named, ['judge', { url, ...own }]]);
  if (Object.keys(own).length > 0 && named.length !== 1)
    throw new InputError(
      '--judge-model, --judge-key-env, --judge-clearance and --judge-price describe one judge.',
      'Add --judge-url, or one --judge.',
    );
  return Object.fromEntries(named.map(([key, config]) => [key, { ...config, ...own }]));
}
