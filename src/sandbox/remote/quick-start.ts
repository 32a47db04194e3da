// The pinned Node has no start-up snapshot built in, and takes four times as long to start as the host's.
// So a sandbox makes one, once, and later supervisors start from it.
import path from 'node:path';
import { cachedFolder } from '../../common/cache.js';
import { sha256 } from '../../common/text.js';
import { MiB } from '../../common/units.js';
import { GUEST } from '../../guest/protocol.js';
import type { Image } from '../engine.js';
import { writeReadable } from '../runtime-files.js';
import { PORTABLE_NODE } from '../runtime.js';
import { Sandbox, type SandboxSpec } from '../sandbox.js';

const BLOB = 'start.blob';
const LARGEST_BLOB = 32 * MiB;
/** Only Node's own modules go into it, so it outlasts any change to the supervisor. */
const PRELOAD = "for (const name of ['crypto', 'net', 'stream/promises', 'timers/promises']) require(name);";

async function makeSnapshot(spec: SandboxSpec, dir: string): Promise<void> {
  const [script, blob] = [path.join(GUEST.tmp, 'preload.cjs'), path.join(GUEST.tmp, BLOB)];
  const sandbox = await Sandbox.prepare(spec);
  try {
    await sandbox.writeFiles({ [script]: PRELOAD });
    const argv = [...PORTABLE_NODE, '--snapshot-blob', blob, '--build-snapshot', script];
    const { exitCode } = await sandbox.exec({ argv, env: { NODE_OPTIONS: '', LD_PRELOAD: '' } });
    const bytes = exitCode === 0 ? await sandbox.readFile(blob, LARGEST_BLOB) : null;
    if (bytes === null) throw new Error('Node made no snapshot');
    await writeReadable(path.join(dir, BLOB), bytes);
  } finally {
    await sandbox.destroy();
  }
}

/** `spec` has no task's code. Where a snapshot does not work, as on another model of processor, its image stays as it is. */
export async function withQuickStart(spec: SandboxSpec): Promise<Image> {
  const { engine, runtime, image } = spec;
  if (engine.remote === null) return image;
  // The image that a snapshot is made in could tamper with it, so each image has its own.
  const key = sha256(JSON.stringify([runtime.id.split('/')[0], image.id, engine.remote.host, PRELOAD]));
  try {
    const source = await cachedFolder('starts', key.slice(0, 24), (draft) => makeSnapshot(spec, draft));
    const quick = {
      ...image,
      mounts: [{ source, target: GUEST.start }],
      nodeFlags: ['--snapshot-blob', path.join(GUEST.start, BLOB)],
    };
    await (await Sandbox.prepare({ ...spec, image: quick })).destroy();
    return quick;
  } catch {
    // If no sandbox starts at all, the probe says why.
    return image;
  }
}
