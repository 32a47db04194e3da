import path from 'node:path';
import { shellLine } from '../../common/shell.js';
import { escapeRegExp } from '../../common/text.js';
import { type Detector, type Project, type Suite, groupByFolder, relativeTo } from '../detection.js';
import { RUNNERS } from './runners.js';
import { LOCK_FILES, type Manifest, javascriptSetup, readManifest } from './setup.js';
import { SOURCE } from './source.js';

const NAMED_AS_TEST = /([._-](test|spec)|(^|\/)test(-[^/]*)?)\.[cm]?[jt]sx?$/;
const STARTS = {
  vitest: /\bvitest\b/,
  jest: /\bjest\b/,
  mocha: /\b_?mocha\b/,
  node: /\b(node|tsx)\b[^&|;]* --test\b/,
} as const;
type JsRunner = keyof typeof STARTS;
const JS_RUNNERS = Object.keys(STARTS) as JsRunner[];

/** The commands of a package's test scripts, "test" first. */
function testCommands({ scripts }: Manifest): string[] {
  const others = Object.keys(scripts).filter(
    (name) => /^(test[:-]|unit$)/.test(name) && !/watch|e2e|browser|type|update|ui/.test(name),
  );
  return ['test', ...others]
    .flatMap((name) => scripts[name]?.split(/&&|\|\||;/) ?? [])
    .map((command) => command.trim());
}

const hasConfig = (project: Project, dir: string, runner: string): boolean =>
  ['config', 'workspace'].some((kind) =>
    ['ts', 'js', 'mts', 'mjs', 'cjs', 'json'].some((ending) => project.has(dir, `${runner}.${kind}.${ending}`)),
  );

interface Start {
  dir: string;
  runner: JsRunner | null;
  /** The project's own command for it, if it has one. */
  script: string;
}

/** Where and how the project itself would run this file. */
async function startOf(project: Project, file: string): Promise<Start> {
  const manifests: Manifest[] = [];
  for (const dir of project.foldersWith(['package.json'], file)) manifests.push(await readManifest(project, dir));
  const imported = /['"](?:(vitest)|@(jest)\/globals|(node):test)['"]/.exec(await project.read(file))?.slice(1);
  const possible = JS_RUNNERS.filter((runner) => imported?.includes(runner) ?? true);
  for (const manifest of manifests) {
    for (const runner of possible) {
      const script = testCommands(manifest).find((command) => STARTS[runner].test(command));
      if (script !== undefined || hasConfig(project, manifest.dir, runner))
        return { dir: manifest.dir, runner, script: script ?? '' };
    }
  }
  for (const { dir, needs } of manifests) {
    const runner = possible.find((name) => name !== 'node' && name in needs);
    if (runner) return { dir, runner, script: '' };
  }
  const dir = (manifests.find(({ scripts }) => 'test' in scripts) ?? manifests[0])?.dir ?? '.';
  return { dir, runner: imported?.includes('node') ? 'node' : null, script: '' };
}

const MOCHA_OPTIONS =
  / (?:--(?:require|import|loader|config|ui|timeout|extension|file)|-[rut])[= ][\w@.,/-]+| --(?:recursive|exit|check-leaks)\b/g;

/** The files and folders that a script gives Mocha, which expands globs itself. */
const specsIn = (script: string): string[] =>
  script
    .replace(/^.*?\b_?mocha\b/, '')
    .replace(MOCHA_OPTIONS, '')
    .replace(/ (--reporter|-R) \S+/g, '')
    .split(/ +/)
    .map((word) => word.replace(/^['"]|['"]$/g, ''))
    .filter((word) => /^(?!-)(tests?$|.*[/*.])/.test(word));

/** The runner's command, with what the project's own script adds to it: variables, loaders, a config and its files. */
function commandOf({ dir, script }: Start, runner: JsRunner, files: readonly string[]): string {
  const variables = /^(?:cross-env +)?((?:\w+=(?:'[^']*'|"[^"$`\\]*"|[\w./:=,-]*) +)*)/.exec(script)?.[1] ?? '';
  const flags = (pattern: RegExp): string[] =>
    [...script.matchAll(pattern)].flatMap(([flag]) => flag.trim().split(/ +/));
  // A runner lies in the package's own node_modules or in one further up.
  const above = dir === '.' ? [] : ['$PWD', '/workspace'].map((folder) => `${folder}/node_modules/.bin`);
  if (runner === 'node') {
    const loaders = flags(
      / --(?:(?:import|loader|require|conditions)[= ][\w@./-]+|experimental-(?!test-coverage)[\w-]+)/g,
    );
    const viaTsx = /\btsx\b/.test(script) && !loaders.some((flag) => flag.includes('tsx')) ? ['--import', 'tsx'] : [];
    const own = script.split(/ +/).map((word) => word.replace(/^['"]|['"]$/g, ''));
    // Node 20 expands no glob, and a shell knows no "**".
    const globs = own
      .filter((word) => /^\w[\w./*-]*$/.test(word) && word.includes('*') && SOURCE.test(word))
      .map((glob) => {
        const [folder = '', name = ''] = glob.split('/**/');
        return name === '' || name.includes('/') ? glob : `$(find ${folder} -name '${name}')`;
      });
    const command = RUNNERS.node
      .command(files)
      .replace('node ', () => `${shellLine(['node', ...loaders, ...viaTsx])} `);
    return variables + [command, ...(files.length === 0 ? globs : [])].join(' ');
  }
  const program = `node_modules/.bin/${runner}`;
  const options =
    runner === 'mocha'
      ? [...flags(MOCHA_OPTIONS), ...(files.length === 0 ? specsIn(script) : [])]
      : flags(/ (?:--config|-c|--environment|--env|--root|--dir)[= ][\w./-]+| --globals\b/g);
  const modules = script.includes('--experimental-vm-modules') && !variables.includes('NODE_OPTIONS');
  const command = RUNNERS[runner]
    .command(files)
    .replace(program, () => (above.length > 0 ? `PATH="${above.join(':')}:$PATH" ${runner}` : program));
  return [variables + (modules ? 'NODE_OPTIONS=--experimental-vm-modules ' : '') + command, shellLine(options)]
    .join(' ')
    .trim();
}

async function suiteOf(project: Project, start: Start, files: readonly string[]): Promise<Suite | null> {
  const { dir, runner } = start;
  const hasTests =
    project.hadFile(dir, NAMED_AS_TEST) || project.hadFile(dir, /(^|\/)(tests?|__tests__)\/.*\.[cm]?[jt]sx?$/);
  if (runner !== null) {
    const hidden = commandOf(start, runner, relativeTo(dir, files));
    const whole = commandOf(start, runner, []);
    return { dir, runner, format: RUNNERS[runner].format, hidden, public: hasTests ? whole : null };
  }
  if ('test' in (await readManifest(project, dir)).scripts)
    return { dir, runner: 'npm test', format: 'exit-code', hidden: 'npm test', public: null };
  const scripts = relativeTo(dir, files).map((file) => shellLine(['node', `./${file}`]));
  return scripts.length > 0
    ? { dir, runner: 'node', format: 'exit-code', hidden: scripts.join(' && '), public: null }
    : null;
}

export const detector: Detector = {
  source: SOURCE,
  isTestFile: async (file, project) =>
    SOURCE.test(file) &&
    !/(^|\/)_*(fixtures|mocks|snapshots)_*\//.test(file) &&
    (NAMED_AS_TEST.test(path.posix.basename(file)) ||
      /(?<![\w.])(test|it|describe)(\.\w+)?\(\s*['"`]/.test(await project.read(file))),
  async withoutOwnCode(project, setup) {
    const { name } = await readManifest(project, '.');
    const locks = await Promise.all(LOCK_FILES.map((file) => project.read(file)));
    const isNeeded = locks.some((lock) =>
      new RegExp(`[ "'/]${escapeRegExp(name)}@|node_modules/${escapeRegExp(name)}"`).test(lock),
    );
    const find = [
      'find',
      'node_modules',
      '-type',
      'd',
      '-path',
      `*node_modules/${name}`,
      '-prune',
      '-exec',
      'rm',
      '-r',
      '{}',
      '+',
    ];
    // pnpm and Yarn keep a second copy of each package.
    const removals = [shellLine(find), 'rm -rf "$TRIALBOX_DEPS/bin/store" .yarn/cache'];
    return name !== '' && isNeeded ? { ...setup, commands: [...setup.commands, ...removals] } : setup;
  },
  async detect(project, files, anchor) {
    const suites: Suite[] = [];
    const groups = await groupByFolder(files, anchor, async (file) => (await startOf(project, file)).dir);
    for (const [, own] of groups) {
      const suite = await suiteOf(project, await startOf(project, own[0] ?? anchor), own);
      if (suite) suites.push(suite);
    }
    return suites.length === 0
      ? null
      : { suites, ...(await javascriptSetup(project, files.length > 0 ? files : [anchor])) };
  },
};
