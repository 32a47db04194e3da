// Ollama ends a reply in the same way when its parser rejects the model's output and when its runner dies.
import { z } from 'zod';
import { now } from '../common/clock.js';
import { type Endpoint, ask, besideApi, bodyOf, isReply } from './endpoint.js';

const LOAD_DEADLINE_MS = 120_000;
/** A new runner takes longer than this to start, even with a model of 135M parameters. */
const SHORTEST_RELOAD_MS = 400;

const runningSchema = z.object({ models: z.array(z.unknown()) });

/**
 * Call it before anything else is asked of the model. A dead runner stays in `/api/ps` until a request makes Ollama
 * start another, so this asks twice for the model to be loaded, and compares the times. That spares the prompt cache.
 */
export async function hasRunnerDied(endpoint: Endpoint, name: string): Promise<boolean> {
  const running = await ask(endpoint, besideApi(endpoint, '/api/ps'));
  if (!isReply(running) || bodyOf(running, runningSchema)?.models.length === 0) return true;
  const load = async (): Promise<number | 'failed' | 'unknown'> => {
    const since = now();
    const body = { model: name, messages: [], stream: false };
    const answer = await ask(endpoint, besideApi(endpoint, '/api/chat'), { body, deadlineMs: LOAD_DEADLINE_MS });
    return !isReply(answer) || answer.status >= 500 ? 'failed' : answer.status === 200 ? now() - since : 'unknown';
  };
  const first = await load();
  if (typeof first === 'string') return first === 'failed';
  const second = await load();
  return typeof second === 'number' && first > 2 * second + SHORTEST_RELOAD_MS;
}
