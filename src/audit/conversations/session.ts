// One process's work on an audit of conversations.
import pLimit from 'p-limit';
import { Claims } from '../../batch/claims.js';
import type { RunObserver } from '../../batch/observer.js';
import { type RunResult, finishRun } from '../../batch/session.js';
import type { ContentReader } from '../../bundle/content.js';
import { trialDir } from '../../bundle/layout.js';
import { type Bundle, readBundle, readTrial } from '../../bundle/reader.js';
import type { PlannedTrial } from '../../bundle/run-schema.js';
import { now } from '../../common/clock.js';
import { HostError, InputError } from '../../common/errors.js';
import type { Pacer } from './pacer.js';
import type { ConversationScript } from './script.js';
import { storeTalk } from './store-talk.js';
import { readScripts } from './stored-scripts.js';
import { type Manner, talk } from './talk.js';
import type { Target } from './target.js';

export interface Pending {
  planned: PlannedTrial;
  script: ConversationScript;
  /** When the stored attempt began, if there is one. */
  startedAt: string | undefined;
}

export async function pendingIn(bundle: Bundle, content: ContentReader, retryExcluded: boolean): Promise<Pending[]> {
  const again = ['interrupted', undefined, ...(retryExcluded ? ['provider_error'] : [])];
  const scripts = new Map((await readScripts(bundle, content)).map((one) => [one.trial, one]));
  return bundle.run.plan.flatMap((planned) => {
    const stored = scripts.get(planned.id);
    const trial = bundle.trials.find(({ id }) => id === planned.id);
    if (stored === undefined || bundle.damaged.has(planned.id) || !again.includes(trial?.outcome)) return [];
    if (stored.isAsPlanned) return [{ planned, script: stored.script, startedAt: trial?.startedAt }];
    throw new InputError(`The script of ${planned.id} has changed since the audit began.`, 'Restore it from a copy.');
  });
}

export interface SessionInput {
  runDir: string;
  pending: readonly Pending[];
  target: Target;
  pacer: Pacer;
  manner: Manner;
  concurrency: number;
  observer: RunObserver;
}

/** Throws, with the bundle sealed, if the target stops answering: that is no grade. */
export async function holdConversations(input: SessionInput): Promise<RunResult> {
  const { runDir, pending, target, pacer, manner, observer } = input;
  const { run } = readBundle(runDir);
  const claims = new Claims(runDir);
  const inTurn = pLimit(input.concurrency);
  observer.onStart({ runDir, total: run.plan.length, pending: pending.length });
  const hold = async ({ planned, script, startedAt: earlier }: Pending): Promise<void> => {
    if (pacer.halt || pacer.signal.aborted || !claims.take(planned.id)) return;
    try {
      // Another process may have held it meanwhile.
      if (readTrial(trialDir(runDir, planned.id))?.startedAt !== earlier) return;
      const startedAt = now();
      observer.onTrialProgress(planned, { phase: 'working', turns: 0, toolCalls: 0 });
      const held = await talk(script, target, pacer, manner);
      observer.onTrialEnd(
        await storeTalk({ runDir, run }, planned, { talk: held, startedAt, mask: pacer.mask }),
        false,
      );
    } finally {
      observer.onTrialProgress(planned, null);
      claims.release(planned.id);
    }
  };
  await Promise.all(pending.map((one) => inTurn(() => hold(one)))).finally(() => claims.close());

  const result = await finishRun(
    runDir,
    pacer.halt?.reason === 'spent' ? ['The limit of --max-requests is reached.'] : [],
  );
  const isSilent = !pacer.signal.aborted && pacer.halt === null && result.trials.every(({ turns }) => turns === 0);
  if (pacer.halt?.reason !== 'dead' && !isSilent) return result;
  throw new HostError(
    `The target has stopped answering, so there is no grade${pacer.halt?.reason === 'dead' ? `: ${pacer.halt.message}` : '.'}`,
    `Once it is back, go on with: trialbox resume ${run.id} --retry-excluded`,
  );
}
