// How a JavaScript project gets its dependencies, and which of its own packages must be built before tests can load them.
import path from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import { type Detected, type Project, inFolder } from '../detection.js';
import { NPM_HOSTS, YARN_HOSTS } from './hosts.js';

const names = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({
  name: z.string().catch(''),
  packageManager: z.string().catch(''),
  scripts: names,
  dependencies: names,
  devDependencies: names,
  peerDependencies: names,
  workspaces: z.unknown().optional(),
  main: z.unknown().optional(),
  exports: z.unknown().optional(),
});
export type Manifest = z.output<typeof manifestSchema> & { dir: string; needs: Record<string, string> };

export async function readManifest(project: Project, dir: string): Promise<Manifest> {
  const json = parseJson(await project.read(dir, 'package.json'));
  const manifest = manifestSchema.safeParse(json).data ?? manifestSchema.parse({});
  return {
    ...manifest,
    dir,
    needs: { ...manifest.peerDependencies, ...manifest.devDependencies, ...manifest.dependencies },
  };
}

export const LOCK_FILES = ['pnpm-lock.yaml', 'yarn.lock', 'package-lock.json', 'npm-shrinkwrap.json'];
const INPUTS = [
  '**/package.json',
  ...LOCK_FILES,
  'pnpm-workspace.yaml',
  '.npmrc',
  '.pnpmfile.cjs',
  '.yarnrc',
  '.yarnrc.yml',
  '.yarn',
  'patches',
];
/** The release of pnpm that writes each version of its lock file. */
const PNPM_FOR_LOCK: Record<string, string> = { '5': '7', '6': '8', '9': '10' };

interface Manager {
  name: string;
  commands: string[];
  allow: string[];
  skipScripts: string;
  env?: Record<string, string>;
}

async function managerOf(project: Project, { dir, packageManager }: Manifest): Promise<Manager> {
  const [, named, version] = /^(pnpm|yarn)@(\d+\.\d+\.\d+)/.exec(packageManager) ?? [];
  const skipScripts = '--ignore-scripts';
  if (named === 'pnpm' || project.has(dir, 'pnpm-lock.yaml') || project.has(dir, 'pnpm-workspace.yaml')) {
    const lock = /^lockfileVersion: '?(\d+)/m.exec(await project.read(dir, 'pnpm-lock.yaml'))?.[1];
    const release = named === 'pnpm' ? version : (PNPM_FOR_LOCK[lock ?? '9'] ?? '10');
    const commands = [`npm install -g pnpm@${release}`, `pnpm install --${lock ? '' : 'no-'}frozen-lockfile`];
    return { name: 'pnpm', commands, allow: NPM_HOSTS, skipScripts };
  }
  if (named === 'yarn' || project.has(dir, 'yarn.lock')) {
    if (!(await project.read(dir, 'yarn.lock')).includes('\n__metadata:'))
      return {
        name: 'yarn',
        commands: ['npm install -g yarn@1', 'yarn install --frozen-lockfile'],
        allow: YARN_HOSTS,
        skipScripts,
      };
    const commands = [`npm install -g @yarnpkg/cli-dist@${named === 'yarn' ? version : '4'}`, 'yarn install'];
    // Runners are started as plain programs, which Plug'n'Play does not leave.
    const env = { YARN_NODE_LINKER: 'node-modules' };
    return { name: 'yarn', commands, allow: YARN_HOSTS, skipScripts: '--mode=skip-build', env };
  }
  const isLocked = LOCK_FILES.some((name) => project.has(dir, name));
  return { name: 'npm', commands: [isLocked ? 'npm ci' : 'npm install'], allow: NPM_HOSTS, skipScripts };
}

/** Whether the package is loaded from files that are not in the repo. */
function isLoadedBuilt(project: Project, { dir, main, exports, scripts }: Manifest): boolean {
  const entries = JSON.stringify([exports ?? main]).match(/(?<=")[^"*]+\.[cm]?js(?=")/g) ?? [];
  return 'build' in scripts && entries.some((entry) => !project.has(dir, entry));
}

/** The packages to build, each after those that it needs. */
async function packagesToBuild(
  project: Project,
  all: readonly Manifest[],
  files: readonly string[],
): Promise<Manifest[]> {
  const order = new Set<Manifest>();
  const seen = new Set<Manifest>();
  const visit = (manifest: Manifest): void => {
    if (seen.has(manifest)) return;
    seen.add(manifest);
    for (const needed of all.filter(({ name }) => Object.hasOwn(manifest.needs, name))) {
      visit(needed);
      if (isLoadedBuilt(project, needed)) order.add(needed);
    }
  };
  for (const file of files) {
    const own = all.find(({ dir }) => dir === project.foldersWith(['package.json'], file)[0]);
    if (own === undefined) continue;
    visit(own);
    const loaded = [...(await project.read(file)).matchAll(/\b(?:from|import|require)\s*\(?\s*['"]([^'"]+)/g)];
    const loadsBuilt = loaded.some(([, name = '']) => {
      const folder = /^(\.\.?\/)+(dist|lib|build)(?=\/|$)/.exec(name)?.[0];
      if (folder === undefined) return name === own.name && isLoadedBuilt(project, own);
      return !project.hadFile(path.posix.join(path.posix.dirname(file), folder), /./);
    });
    if (loadsBuilt && 'build' in own.scripts) order.add(own);
  }
  return [...order];
}

/** `files` lie in the packages whose tests will run. */
export async function javascriptSetup(project: Project, files: readonly string[]): Promise<Omit<Detected, 'suites'>> {
  const [first = ''] = files;
  const dir = project.foldersWith(LOCK_FILES, first)[0] ?? project.foldersWith(['package.json'], first).at(-1) ?? '.';
  const root = await readManifest(project, dir);
  const all = [root];
  if (root.workspaces !== undefined || project.has(dir, 'pnpm-workspace.yaml')) {
    const members = project.files.filter(
      (file) => /\/package\.json$/.test(file) && !/fixtures|templates?\/|node_modules/.test(file),
    );
    for (const file of members)
      if (path.posix.dirname(file) !== dir) all.push(await readManifest(project, path.posix.dirname(file)));
  }
  const manager = await managerOf(project, root);
  const builds = (await packagesToBuild(project, all, files)).map((one) =>
    inFolder(one.dir, `${manager.name} run build`),
  );
  const build = builds.length > 1 ? builds.map((command) => `(${command})`).join(' && ') : builds[0];
  if (all.every(({ needs }) => Object.keys(needs).length === 0)) return { build, warnings: [] };

  const hasScript = (pattern: RegExp): boolean =>
    all.some(({ scripts }) => Object.keys(scripts).some((name) => pattern.test(name)));
  const needsSources =
    hasScript(/^(post)?install$/) ||
    all.some(({ needs }) => Object.values(needs).some((from) => /^(file|link):/.test(from)));
  // "prepare" installs git hooks or builds the package. Neither belongs in setup.
  const skipsScripts = !needsSources && hasScript(/^(prepare|preinstall|prepublish)$/);
  const install = `${manager.commands.at(-1)}${skipsScripts ? ` ${manager.skipScripts}` : ''}`;
  const inputs = INPUTS.filter(
    (name) => name.includes('*') || project.has(dir, name) || project.hadFile(path.posix.join(dir, name), /./),
  );
  return {
    setup: {
      commands: [...manager.commands.slice(0, -1), inFolder(dir, install)],
      allow: manager.allow,
      ...(!needsSources && { inputs: inputs.map((name) => path.posix.join(dir, name)) }),
    },
    env: manager.env,
    build,
    warnings: LOCK_FILES.some((name) => project.has(dir, name))
      ? []
      : ['there is no lock file, so setup installs the newest dependencies that fit'],
  };
}
