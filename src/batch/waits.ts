// What a process that works on a run is waiting for. It is kept as a claim, so it lapses if the process dies.
import { randomUUID } from 'node:crypto';
import { rmdirSync } from 'node:fs';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { RUN_FILES } from '../bundle/layout.js';
import { Claims, WAIT_MARK, liveClaims } from './claims.js';

/** The first three pause the run. */
const WAITS = ['server_down', 'engine_down', 'model_changed', 'loading', 'starting'] as const;

export interface Wait {
  kind: (typeof WAITS)[number];
  /** The model's name in the config, or the engine's. */
  name: string;
}

export type WhileWaiting = <T>(wait: Wait, work: () => Promise<T>) => Promise<T>;

/** A wait is only shown to people, so a full disk or a name that is too long must not stop the run. */
function quietly(act: () => unknown): void {
  try {
    act();
  } catch {
    // The wait is then not shown.
  }
}

export const waitsIn =
  (runDir: string): WhileWaiting =>
  async ({ kind, name }, work) => {
    // Several processes may wait for the same thing, and each must show for as long as it waits.
    const claims = new Claims(runDir);
    const id = ['', kind, encodeURIComponent(name), randomUUID()].join(WAIT_MARK);
    quietly(() => claims.take(id));
    try {
      return await work();
    } finally {
      claims.close();
      quietly(() => claims.release(id));
      quietly(() => rmdirSync(path.join(runDir, RUN_FILES.claims)));
    }
  };

/** Of several, the one that matters most. */
export function waitOf(runDir: string): Wait | null {
  const waits = [...liveClaims(runDir).keys()].map((id) => id.split(WAIT_MARK));
  for (const kind of WAITS) {
    const name = waits.find(([trial, one]) => trial === '' && one === kind)?.[2];
    if (name !== undefined) return { kind, name: unescape(name) };
  }
  return null;
}
