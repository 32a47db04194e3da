// Where documents come from: the server, or the page itself.
import { useEffect, useState } from 'preact/hooks';
import type { Boot } from '../documents.js';

const embedded = (address: string): string | null =>
  document.getElementById(encodeURIComponent(address))?.textContent ?? null;

export const boot = JSON.parse(embedded('boot') ?? 'null') as Boot;
const token = new URLSearchParams(location.search).get('token') ?? '';

export const POLL_MS = 1500;
export const LEFT_OUT = 'left out';
const CHANGED = 'trialbox:changed';

async function ask(address: string, init?: RequestInit): Promise<string> {
  const response = await fetch(`/api/${address}`, { ...init, headers: { Authorization: `Bearer ${token}` } }).catch(
    () => {
      throw new Error('The viewer does not answer. Start it again with "trialbox view", and open the new link.');
    },
  );
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

const askedAhead = new Map<string, Promise<string>>();

/** The answer serves the first `useDocument` of this address, which also hears of a failure. */
export function askAhead(address: string): void {
  if (boot.mode === 'file' || askedAhead.has(address)) return;
  const answer = ask(address);
  answer.catch(() => undefined);
  askedAhead.set(address, answer);
}

async function load(address: string): Promise<string> {
  const early = askedAhead.get(address);
  askedAhead.delete(address);
  const text = boot.mode === 'server' ? await (early ?? ask(address)) : embedded(address);
  if (text === null) throw new Error(LEFT_OUT);
  return text;
}

/** Everything on show is then loaded again. */
export async function post(address: string, value: unknown): Promise<void> {
  await ask(address, { method: 'POST', body: JSON.stringify(value) });
  dispatchEvent(new Event(CHANGED));
}

/** Null in a page with no server. */
export function fileUrl(trialAddress: string, name: string): string | null {
  return boot.mode === 'server' ? `/api/${trialAddress}/file?${new URLSearchParams({ name, token })}` : null;
}

/** After a failure, `value` is the last one that was loaded. */
export interface Loading<T> {
  value?: T;
  error?: string;
}

interface Renewal<T> {
  /** How long until it is loaded again, or null for never. */
  every?: (value: T) => number | null;
  /** It is loaded again when this changes. */
  version?: unknown;
}

export function useDocument<T>(address: string, { every, version }: Renewal<T> = {}): Loading<T> {
  const [state, setState] = useState<Loading<T> & { address?: string; text?: string }>({});
  useEffect(() => {
    let [timer, turn, waitMs] = [0, 0, null as number | null];
    const refresh = async (): Promise<void> => {
      const [mine, startedAt] = [++turn, performance.now()];
      clearTimeout(timer);
      try {
        if (document.hidden && waitMs !== null) return;
        const text = await load(address);
        if (mine !== turn) return;
        const value = JSON.parse(text) as T;
        waitMs = boot.mode === 'server' ? (every?.(value) ?? null) : null;
        setState((old) =>
          old.address === address && old.text === text && !old.error ? old : { address, text, value },
        );
      } catch (error) {
        const { message } = error as Error;
        if (mine === turn) setState((old) => ({ ...(old.address === address && old), address, error: message }));
      } finally {
        // The viewer often shares a machine with the batch, so it rests longer after a slow answer.
        const restMs = Math.max(waitMs ?? 0, 4 * (performance.now() - startedAt));
        if (mine === turn && waitMs !== null) timer = window.setTimeout(start, restMs);
      }
    };
    const start = (): void => void refresh();
    start();
    addEventListener(CHANGED, start);
    return () => {
      turn++;
      clearTimeout(timer);
      removeEventListener(CHANGED, start);
    };
  }, [address, version]);
  return state.address === address ? state : {};
}
