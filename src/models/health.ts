import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../common/clock.js';
import { HostError } from '../common/errors.js';
import { formatDuration } from '../common/units.js';
import { type Endpoint, ask, besideApi, isReply } from './endpoint.js';

const POLL_MS = 200;

export type Health = 'up' | 'loading' | 'down';

/** Any answer will do for `up`, even a 404 or a 401, unless it says that the model is not there to be used. */
export async function healthOf(endpoint: Endpoint): Promise<Health> {
  // Some llama.cpp builds list a model that is still loading, and vLLM one whose engine has died.
  const [list, health] = await Promise.all([
    ask(endpoint, `${endpoint.config.url}/models`),
    ask(endpoint, besideApi(endpoint, '/health')),
  ]);
  const replies = [list, health].filter(isReply);
  const refusals = replies.filter(({ status }) => status >= 502 && status <= 504);
  if (refusals.some(({ text }) => /loading model/i.test(text))) return 'loading';
  return replies.length > 0 && refusals.length === 0 ? 'up' : 'down';
}

/** Polls until `isReady`, for as long as the model's `startTimeout`. */
export async function waitForStart(
  { key, config, signal }: Endpoint,
  isReady: () => Promise<boolean>,
  evidence: () => string = () => '',
): Promise<void> {
  const deadline = now() + config.startTimeout;
  while (!(await isReady())) {
    if (now() >= deadline) {
      throw new HostError(
        `Model "${key}" was not ready at ${config.url} after ${formatDuration(config.startTimeout)}.${evidence()}`,
        `Check that models.${key}.url has the server's port. If it only needs longer, raise models.${key}.startTimeout.`,
      );
    }
    await sleep(POLL_MS);
    signal.throwIfAborted();
  }
}
