// How a Python project gets its dependencies.
import path from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { shellLine } from '../../common/shell.js';
import { type Detected, type Project, inFolder } from '../detection.js';
import { PIP_HOSTS } from './hosts.js';

const table = <T extends z.ZodType>(value: T): z.ZodCatch<z.ZodRecord<z.ZodString, T>> =>
  z.record(z.string(), value).catch({});
const list = z.array(z.string()).catch([]);
const loose = <T extends z.ZodRawShape>(shape: T): z.ZodCatch<z.ZodOptional<z.ZodObject<T>>> =>
  z.object(shape).optional().catch(undefined);

const pyprojectSchema = z.object({
  project: loose({ dependencies: list, 'optional-dependencies': table(list) }),
  'dependency-groups': table(z.array(z.union([z.string(), z.object({ 'include-group': z.string() })]))),
  tool: loose({
    uv: loose({ 'dev-dependencies': list }),
    poetry: loose({
      dependencies: table(z.unknown()),
      'dev-dependencies': table(z.unknown()),
      group: table(z.object({ dependencies: table(z.unknown()) })),
    }),
  }),
});
const named = z.array(z.object({ name: z.string() }));
/** uv.lock and poetry.lock. */
const lockSchema = z.object({
  package: z
    .array(
      z.object({
        name: z.string(),
        version: z.string().optional(),
        'resolution-markers': list,
        markers: z.string().optional().catch(undefined),
        source: loose({ registry: z.string().optional() }),
        dependencies: z.union([named, z.record(z.string(), z.unknown())]).catch([]),
      }),
    )
    .catch([]),
});

async function readToml<T>(project: Project, dir: string, name: string, schema: z.ZodType<T>): Promise<T> {
  try {
    return schema.parse(parse(await project.read(dir, name)));
  } catch {
    return schema.parse({});
  }
}

/** The names that projects give to what their tests need, and to what all development needs. */
const FOR_TESTS = /^(tests?|testing)$/;
const FOR_ALL = /^(dev|develop|development)$/;
const forTests = (names: readonly string[]): string[] =>
  names.filter((name) => (names.some((one) => FOR_TESTS.test(one)) ? FOR_TESTS : FOR_ALL).test(name));
const nameOf = (requirement: string): string =>
  (/^[\w.-]*/.exec(requirement)?.[0] ?? '').toLowerCase().replace(/[_.]+/g, '-');

/** The locked release of each of these packages and of all that they need. A commit's tests may fail with newer ones. */
async function lockedVersions(project: Project, dir: string, wanted: readonly string[]): Promise<string[]> {
  const lock = await readToml(project, dir, project.has(dir, 'uv.lock') ? 'uv.lock' : 'poetry.lock', lockSchema);
  const names = new Set(wanted.map(nameOf));
  const pins: string[] = [];
  for (const name of names) {
    const releases = lock.package.filter((one) => nameOf(one.name) === name);
    for (const { dependencies } of releases) {
      const needed = Array.isArray(dependencies) ? dependencies.map((one) => one.name) : Object.keys(dependencies);
      for (const one of needed) names.add(nameOf(one));
    }
    for (const { version, source, markers, 'resolution-markers': forks } of releases) {
      if (version === undefined || (source !== undefined && source.registry === undefined)) continue;
      // With several releases, each is for some versions of Python or some platforms.
      const when = markers ?? forks.map((fork) => `(${fork})`).join(' or ');
      if (releases.length === 1) pins.push(`${name}==${version}`);
      else if (when !== '') pins.push(`${name}==${version}; ${when.replaceAll("'", '"')}`);
    }
  }
  return pins.sort();
}

/** The extras that tox installs for the tests. */
function toxExtras(toxIni: string): string[] {
  const section = toxIni.split(/^(?=\[)/m).find((one) => one.startsWith('[testenv]')) ?? '';
  return /^extras *=(.*(?:\r?\n[ \t].*)*)/m.exec(section)?.[1]?.match(/[\w-]+/g) ?? [];
}

function requirementFiles(project: Project, dir: string): string[] {
  const present = (names: string[]): string[] => names.filter((name) => project.has(dir, name));
  const forKind = (kinds: string[]): string[] =>
    present(
      kinds.flatMap((kind) => [
        `requirements/${kind}.txt`,
        `requirements-${kind}.txt`,
        `requirements_${kind}.txt`,
        `${kind}-requirements.txt`,
        `${kind}/requirements.txt`,
      ]),
    );
  const [own] = [...forKind(['test', 'tests', 'testing']), ...forKind(['dev'])];
  return [...present(['requirements.txt']), ...(own === undefined ? [] : [own])];
}

export async function pythonSetup(
  project: Project,
  dir: string,
  needsPytest: boolean,
): Promise<Omit<Detected, 'suites'>> {
  const {
    project: own,
    tool,
    'dependency-groups': groups,
  } = await readToml(project, dir, 'pyproject.toml', pyprojectSchema);
  const legacy = `${await project.read(dir, 'setup.py')}\n${await project.read(dir, 'setup.cfg')}`;
  const isPackage = own !== undefined || tool?.poetry !== undefined || /\bsetup\(|^\[metadata\]/m.test(legacy);
  const inGroup = (name: string, seen: string[] = []): string[] =>
    (seen.includes(name) ? [] : (groups[name] ?? [])).flatMap((item) =>
      typeof item === 'string' ? item : inGroup(item['include-group'], [...seen, name]),
    );
  // The table is often a variable, such as EXTRAS_REQUIRE, that is set above the call.
  const legacyExtras = [...(/extras[^]*/i.exec(legacy)?.[0] ?? '').matchAll(/(?:^|["'])(\w+)["']? *[:=]/gm)];
  const extrasOffered = [
    ...Object.keys(own?.['optional-dependencies'] ?? {}),
    ...legacyExtras.map(([, name = '']) => name),
  ];
  const poetryGroups = tool?.poetry?.group ?? {};
  const chosen = forTests([...extrasOffered, ...Object.keys(groups), ...Object.keys(poetryGroups)]);
  const wanted = [...chosen, ...toxExtras(await project.read(dir, 'tox.ini'))];
  const extras = [...new Set(wanted.filter((name) => extrasOffered.includes(name)))];
  const packages = [
    ...chosen.flatMap((name) => [...inGroup(name), ...Object.keys(poetryGroups[name]?.dependencies ?? {})]),
    ...Object.keys(tool?.poetry?.['dev-dependencies'] ?? {}),
    ...(tool?.uv?.['dev-dependencies'] ?? []),
    ...(needsPytest ? ['pytest'] : []),
  ].filter((requirement) => /^\w/.test(requirement));
  const files = requirementFiles(project, dir);
  const runtime = [
    ...(own?.dependencies ?? []),
    ...Object.keys(tool?.poetry?.dependencies ?? {}).filter((name) => name !== 'python'),
  ];
  if (packages.length + files.length + runtime.length + extras.length === 0 && !legacy.includes('install_requires')) {
    const sources = path.posix.join(dir, 'src');
    const isSrcLayout = project.hadFile(sources, /\.py$/) && !project.has(sources, '__init__.py');
    return {
      ...(isSrcLayout && { env: { PYTHONPATH: `/workspace/${sources}`.replaceAll('$', '$$$$') } }),
      warnings: [],
    };
  }

  const ofExtras = extras.flatMap((name) => own?.['optional-dependencies'][name] ?? []);
  const pins = await lockedVersions(project, dir, [...runtime, ...ofExtras, ...packages]);
  const install = shellLine([
    'pip',
    'install',
    ...(pins.length > 0 ? ['-c', '/tmp/locked.txt'] : []),
    ...files.flatMap((file) => ['-r', file]),
    ...(isPackage ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : []),
    ...new Set(packages),
  ]);
  const pinWords = pins.map((pin) => (/^[\w.=+-]+$/.test(pin) ? pin : shellLine([pin])));
  // The version would come from tags, which a task does not have.
  const asksGit = /setuptools[_-]scm|hatch-vcs/.test(legacy + (await project.read(dir, 'pyproject.toml')));
  return {
    setup: {
      commands: [
        'python3 -m venv "$TRIALBOX_DEPS"',
        ...(pins.length > 0 ? [`printf '%s\\n' ${pinWords.join(' ')} >/tmp/locked.txt`] : []),
        inFolder(dir, `${asksGit ? 'SETUPTOOLS_SCM_PRETEND_VERSION=9999 ' : ''}${install}`),
      ],
      allow: PIP_HOSTS,
    },
    warnings: [],
  };
}
