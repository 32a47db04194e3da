import { CLASSIFICATIONS, type Classification } from '../../common/classifications.js';
import { InputError } from '../../common/errors.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import { destinationOf, isLoopback } from '../../gateway/allow-list.js';
import { resolveJudge } from './judge.js';

const rankOf = (classification: Classification): number => CLASSIFICATIONS.indexOf(classification);

/** A judge that is not on loopback reads only public and synthetic text, unless it is cleared for more. */
export function assertJudgesCleared(judges: AuditConfig['judges'], classes: readonly Classification[]): void {
  for (const [key, config] of Object.entries(judges)) {
    const { host } = destinationOf(new URL(resolveJudge(key, config).url));
    const highest = Math.max(rankOf('synthetic'), rankOf(config.clearance ?? 'synthetic'));
    const barred = isLoopback(host) ? undefined : classes.find((one) => rankOf(one) > highest);
    if (barred === undefined) continue;
    throw new InputError(
      `The judge "${key}" is on ${host}, and is not cleared for a fixture that is ${barred}.`,
      `If that host may read these conversations, add --judge-clearance ${barred}, or set audit.judges.${key}.clearance.`,
    );
  }
}
