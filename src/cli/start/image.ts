import { existsSync } from 'node:fs';
import { EXIT, InputError } from '../../common/errors.js';
import { loadConfig } from '../../config/load.js';
import { applyOverrides } from '../../config/overrides.js';
import { openEngine } from '../../sandbox/engines.js';
import { type CommonFlags, present, tell } from '../shared/output.js';

export async function buildImage(flags: CommonFlags & { sandbox?: string; rootfs?: string | true }): Promise<number> {
  const { rootfs } = flags;
  if (typeof rootfs === 'string' && !existsSync(rootfs)) {
    throw new InputError(
      `--rootfs: ${rootfs} is missing.`,
      'Name a tar of a Debian root filesystem, or give --rootfs alone to make one.',
    );
  }
  const { sandbox } = applyOverrides((await loadConfig(flags.config)).config, { sandbox: flags.sandbox });
  const engine = await openEngine(sandbox.engine, sandbox.runtime);
  await engine.buildImage?.({ rootfs, onStatus: tell });
  const { name, id } = await engine.image(undefined);
  present(flags, { engine: engine.name, image: name, id }, () =>
    engine.buildImage
      ? `Built ${name} for ${engine.name}.`
      : `${engine.name} needs no image: it runs this host's own programs.`,
  );
  return EXIT.done;
}
