import { isAbove, isOnLoopback, remoteAmong } from '../../batch/clearance.js';
import type { Classification } from '../../common/classifications.js';
import { InputError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import type { JudgeConfig } from '../../config/judge-schema.js';
import { destinationOf } from '../../gateway/allow-list.js';
import { type Judge, resolveJudge } from './judge.js';

function barredOf(config: JudgeConfig | undefined, classes: readonly Classification[]): Classification | undefined {
  return classes.find((one) => isAbove(one, config?.clearance));
}

function refusal(key: string, where: string, barred: Classification): InputError {
  return new InputError(
    `The judge "${key}" is ${where}, and is not cleared for a fixture that is ${barred}.`,
    `If that host may read these conversations, add --judge-clearance ${barred}, or set audit.judges.${key}.clearance.`,
  );
}

/** A judge that is not on loopback reads only public and synthetic text, unless it is cleared for more. */
export function assertJudgesCleared(judges: AuditConfig['judges'], classes: readonly Classification[]): void {
  for (const [key, config] of Object.entries(judges)) {
    const { url } = resolveJudge(key, config);
    const barred = barredOf(config, classes);
    if (barred !== undefined && !isOnLoopback(url))
      throw refusal(key, `on ${destinationOf(new URL(url)).host}`, barred);
  }
}

/** A judge whose server forwards its requests to another host needs the clearance that a remote judge does. */
export async function assertJudgeNotForwarded(
  judge: Judge,
  config: JudgeConfig | undefined,
  classes: readonly Classification[],
): Promise<void> {
  const barred = barredOf(config, classes);
  if (barred === undefined) return;
  const hosts = await judge.forwardsTo();
  if (hosts === null) throw refusal(judge.key, 'on a server that left unanswered whether it forwards requests', barred);
  const remote = remoteAmong(hosts);
  if (remote.length > 0) throw refusal(judge.key, `forwarded by ${judge.url} to ${listSome(remote)}`, barred);
}
