// bubblewrap's image: the host's own system programs, read-only, and none of its settings or data.
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { shipped } from '../common/package.js';
import { sha256 } from '../common/text.js';
import { TOOLS } from '../ecosystems/ecosystems.js';
import { mountsOf } from '../ecosystems/tools.js';
import { GUEST } from '../guest/protocol.js';
import type { Image } from './engine.js';
import { ETC_FILES, prepareEtcFiles } from './etc-files.js';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];
const SYSTEM_SETTINGS = [
  'alternatives',
  'ld.so.cache',
  'ssl/certs',
  'pki/tls/certs',
  'pki/ca-trust/extracted',
  'os-release',
];
/** Where checkouts and local settings live, rather than programs. */
const ALWAYS_MASKED = ['/usr/src', '/usr/local/src', '/usr/local/etc'];
const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];

export interface HostRoot {
  image: Image;
  /** bubblewrap's arguments for it. */
  args: string[];
}

const findSystemProgram = (name: string): string | undefined =>
  SYSTEM_PATH.map((dir) => path.join(dir, name)).find((file) => existsSync(file));

export const systemFolderArgs = (): string[] =>
  SYSTEM_FOLDERS.filter((dir) => existsSync(dir)).flatMap((dir) =>
    lstatSync(dir).isSymbolicLink() ? ['--symlink', readlinkSync(dir), dir] : ['--ro-bind', dir, dir],
  );

export async function prepareHostRoot(): Promise<HostRoot> {
  const settings = await prepareEtcFiles();
  const builtIn = TOOLS.flatMap((tools) => tools.builtIn ?? []);
  const mounts = await mountsOf(builtIn.filter(({ program }) => findSystemProgram(program) === undefined));
  const args = [
    ...systemFolderArgs(),
    ...SYSTEM_SETTINGS.flatMap((name) => ['--ro-bind-try', `/etc/${name}`, `/etc/${name}`]),
    ...Object.keys(ETC_FILES).flatMap((name) => ['--ro-bind', path.join(settings, name), `/etc/${name}`]),
    ...mounts.flatMap(({ source, target }) => ['--ro-bind', source, target]),
  ];
  const programs = ['sh', 'git', ...builtIn.map(({ program }) => program)].map(findSystemProgram);
  const facts = [
    programs.map((file) => file && statSync(file).mtimeMs),
    mounts.map(({ source }) => source).join() || null,
  ];
  const PATH = [`${GUEST.runtime}/bin`, ...SYSTEM_PATH, ...mounts.map(({ target }) => `${target}/bin`)].join(':');
  return {
    image: { name: 'host', id: `host:${sha256(JSON.stringify(facts)).slice(0, 12)}`, env: { PATH } },
    args,
  };
}

/** The `.git` folders above `dir`, whose history holds whatever is hidden there. */
function historiesOf(dir: string): string[] {
  const parent = path.dirname(dir);
  return parent === dir ? [] : [path.join(parent, '.git'), ...historiesOf(parent)];
}

/** Covers those of `folders` that lie inside a system folder. The others never show. */
export function maskArgs(folders: readonly string[]): string[] {
  const inside = (dir: string, parent: string): boolean => dir.startsWith(`${parent}/`);
  const real = (dirs: string[]): string[] => dirs.filter((dir) => existsSync(dir)).map((dir) => realpathSync(dir));
  // An installed trialbox holds the answers to its own tasks, whichever copy of them is being run.
  const hidden = real([...folders, shipped()]);
  const shown = [...new Set(real([...ALWAYS_MASKED, ...hidden, ...hidden.flatMap(historiesOf)]))].filter(
    (dir) => statSync(dir).isDirectory() && SYSTEM_FOLDERS.some((system) => inside(dir, system)),
  );
  return shown
    .filter((dir) => !shown.some((parent) => inside(dir, parent)))
    .flatMap((dir) => ['--tmpfs', dir, '--remount-ro', dir]);
}
