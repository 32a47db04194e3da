import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { shipped } from '../common/package.js';
import type { Engine } from './engine.js';
import { SOCKET_ROOT, isLeftover } from '../common/ownership.js';

/** Removes the sandboxes and folders of trialbox processes that have died. Live runs are left alone. */
export async function reapLeftovers(engine: Engine): Promise<void> {
  await engine.reap(isLeftover);
  for (const root of new Set([SOCKET_ROOT, tmpdir()])) {
    for (const name of (await readdir(root).catch(() => [])).filter(isLeftover)) {
      await rm(path.join(root, name), { recursive: true, force: true }).catch(() => undefined);
    }
  }
}

/**
 * Leaves a sleeping shell behind that reaps if this process dies without calling the returned function, as after
 * `kill -9`. A sandbox ends by itself then, unless its agent has frozen the supervisor.
 */
export function armReaper(engine: Engine): () => void {
  const script = 'read -r word; [ "$word" = disarm ] || exec "$@"';
  const program = [process.execPath, shipped('dist/sandbox/reaper-main.js'), engine.name];
  const shell = execa('sh', ['-c', script, 'trialbox-reaper', ...program], {
    detached: true,
    cleanup: false,
    reject: false,
    cwd: '/',
    stdout: 'ignore',
    stderr: 'ignore',
  });
  return () => void shell.stdin.end('disarm\n');
}
