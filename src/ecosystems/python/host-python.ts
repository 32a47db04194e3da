import { cp, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../../common/cache.js';
import { sha256 } from '../../common/text.js';

/** A Python from pyenv or conda lies where the sandbox cannot look, so a copy goes in, without its packages. */
export async function copyOfPython(target: string): Promise<string | null> {
  const script = 'import sys; print(sys.base_prefix); print("python%d.%d" % sys.version_info[:2]); print(sys.version)';
  const { stdout, failed } = await execa('python3', ['-I', '-c', script], { reject: false });
  if (failed) return null;
  const [prefix = '', name = ''] = stdout.split('\n');
  return cachedFolder('runtime', `python-${sha256(stdout).slice(0, 12)}`, async (dir) => {
    const filter = (file: string): boolean => !/\/(site-packages|python[\d.]+\/test)$|\.a$/.test(file);
    await cp(path.join(prefix, 'lib'), path.join(dir, 'lib'), { recursive: true, verbatimSymlinks: true, filter });
    await mkdir(path.join(dir, 'bin'));
    await cp(path.join(prefix, 'bin', name), path.join(dir, 'bin', name), { dereference: true });
    const launcher = `#!/bin/sh\nLD_LIBRARY_PATH=${target}/lib exec ${target}/bin/${name} "$@"\n`;
    await writeFile(path.join(dir, 'bin/python3'), launcher, { mode: 0o755 });
    await execa('chmod', ['-R', 'a+rX', dir]);
  });
}
