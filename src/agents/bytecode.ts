// A kit is read-only, so its Python would compile thousands of files in every trial, on the agent's clock.
// The preflight's sandbox has compiled them, and trials in the same image get its result. The host never runs it.
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import tar from 'tar-fs';
import { cacheDir, cachedFolder, isCached } from '../common/cache.js';
import { sha256 } from '../common/text.js';
import { MiB } from '../common/units.js';
import { GUEST } from '../guest/protocol.js';
import type { Image, Mount } from '../sandbox/engine.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Kit } from './packages.js';
import { FRESH_BYTECODE, pythonCommand } from './python-kit.js';

const SECTION = 'bytecode';
const ARCHIVE = `${GUEST.tmp}/bytecode.tar`;
const LARGEST_ARCHIVE = 256 * MiB;

/** Each file is marked as valid for any source, since a copy of the kit may have other times. */
const PACK = `
import io, pathlib, tarfile
root = pathlib.Path("${FRESH_BYTECODE}")
with tarfile.open("${ARCHIVE}", "w") as archive:
    for file in list(root.glob("${GUEST.kit.slice(1)}/**/*.pyc")):
        data = file.read_bytes()
        entry = tarfile.TarInfo(str(file.relative_to(root)))
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data[:4] + bytes([1, 0, 0, 0]) + data[8:]))
        file.unlink()`;

/** The image that bytecode is compiled in could tamper with it, so each image has its own. */
const nameOf = (kit: Kit, image: Image): string => sha256(`${kit.digest} ${image.id}`).slice(0, 24);

export const lacksBytecode = (kit: Kit | null, image: Image): kit is Kit =>
  kit?.isPython === true && !isCached(SECTION, nameOf(kit, image));

export function bytecodeMounts(kit: Kit | null, image: Image): Mount[] {
  if (!kit?.isPython || !isCached(SECTION, nameOf(kit, image))) return [];
  return [{ source: path.join(cacheDir(), SECTION, nameOf(kit, image)), target: GUEST.bytecode }];
}

/** Takes it from a sandbox in which the agent has just run. */
export async function keepBytecode(kit: Kit, image: Image, sandbox: Sandbox): Promise<void> {
  const { exitCode } = await sandbox.exec({ argv: pythonCommand('-c', PACK) });
  const archive = exitCode === 0 ? await sandbox.readFile(ARCHIVE, LARGEST_ARCHIVE) : null;
  if (archive === null) throw new Error('its bytecode cannot be taken out of the sandbox');
  await cachedFolder(SECTION, nameOf(kit, image), async (dir) => {
    const files = tar.extract(dir, {
      map: (header) => Object.assign(header, { mode: 0o644 }),
      ignore: (_, header) => header?.type !== 'file',
    });
    await pipeline(Readable.from([archive]), files);
    await execa('chmod', ['-R', 'a+rX,go-w', dir]);
  });
}
