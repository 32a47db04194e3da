import path from 'node:path';
import { z } from 'zod';
import { InputError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { parseUserYaml } from '../../common/user-files.js';
import { diff } from '../../repo/changes.js';
import type { GitStore } from '../../repo/git-store.js';
import type { TaskFile } from '../../repo/task-file.js';
import { type Candidate, DOCKERFILE, type ImportContext, type ImportedTask } from './candidate.js';
import { commitFiles, filesOfEntries, findFolders, newStore, readFolder, readTextIn, under } from './files.js';
import {
  HARBOR_CONFIG,
  type HarborConfig,
  notesOnConfig,
  parseHarborConfig,
  withoutHostValues,
} from './harbor-config.js';
import * as scripts from './harbor-scripts.js';
import {
  type ImageFiles,
  commitWorkspace,
  inSandbox,
  lastLines,
  placeInImage,
  relinkedImage,
  runIn,
  takeStart,
  workdirSentence,
} from './image-start.js';

const COMPOSE = /^(docker-)?compose\.ya?ml$/;
/** Marks that keep a benchmark out of training data. Harbor does not show them either. */
const LEADING_CANARIES = /^(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+/i;
const SOLUTION_TIMEOUT_S = 3600;

const composeSchema = z.object({ services: z.record(z.string(), z.unknown()).default({}) });

async function readImage(
  dir: string,
  { environment }: HarborConfig,
  { image, note }: ImportContext,
): Promise<ImageFiles> {
  const files = await readFolder(dir, 'environment');
  for (const { path: name } of files.filter((file) => COMPOSE.test(file.path))) {
    const file = `environment/${name}`;
    const { services } = parseUserYaml((await readTextIn(dir, file)) ?? '', file, composeSchema);
    const others = Object.keys(services).filter((service) => service !== 'main');
    if (others.length > 0)
      throw new InputError(`Its ${file} starts other services (${listSome(others)}), and a trial has one sandbox.`);
    note(`${file} has no effect here: no mount, port, command or variable of it is used.`);
  }
  const dockerfile = await readTextIn(dir, DOCKERFILE);
  const prebuilt = image ?? environment.docker_image;
  if (/^\s*ENTRYPOINT\b/im.test(dockerfile ?? ''))
    note("The image's ENTRYPOINT is not run, so no service that it starts is there.");
  const context = files.filter((file) => !COMPOSE.test(file.path));
  if (prebuilt === undefined && dockerfile !== null) return { dockerfile, context };
  if (prebuilt === undefined)
    throw new InputError(`It has neither ${DOCKERFILE} nor environment.docker_image.`, 'Add one.');
  // Beside a ready image and no Dockerfile, the files of environment/ are the task's starting files.
  if (dockerfile !== null || context.length === 0) return { dockerfile: `FROM ${prebuilt}`, context: [] };
  const target = JSON.stringify(['files', `${environment.workdir ?? '.'}/`.replaceAll('$', '\\$')]);
  return { dockerfile: `FROM ${prebuilt}\nCOPY ${target}`, context: under('files', context) };
}

interface Solving {
  store: GitStore;
  start: string;
  image: readonly TaskFile[];
  workdir: string;
  files: readonly TaskFile[];
  script: TaskFile;
  env: Record<string, string>;
  timeoutMs: number;
}

/** What solve.sh changes in the repo, when it runs where an agent would. */
async function solve(
  context: ImportContext,
  { store, start, image, workdir, files, script, env, timeoutMs }: Solving,
): Promise<Buffer> {
  const carrier = '.harbor-solution';
  const withSolution = await commitFiles(store, under(carrier, files), start);
  const command = `mv ${carrier} ${scripts.SOLUTION_FOLDER} && ${scripts.commandFor(script, '/solution/solve.sh', workdir, env)}`;
  return inSandbox(await context.buildImage(image), context.signal, async (sandbox) => {
    await sandbox.load(() => store.archive(withSolution));
    const { exitCode, output } = await runIn(sandbox, { argv: ['sh', '-c', command] }, timeoutMs);
    const refusal = /.*(?:Read-only file system|Permission denied|Operation not permitted).*/.exec(output)?.[0];
    if (refusal)
      context.note(`solution/solve.sh needs root, or changes files outside ${workdir}:\n${lastLines(refusal)}`);
    const { patch } = await diff(store, start, await commitWorkspace(sandbox, store, withSolution));
    const ending = output.trim() && `\n${lastLines(output)}`;
    if (exitCode === null) throw new InputError(`solution/solve.sh was stopped before it finished.${ending}`);
    if (patch.length === 0)
      throw new InputError(
        `solution/solve.sh changes nothing in ${workdir}, and only changes there are graded.${ending}`,
      );
    // Harbor, too, leaves it to the tests.
    if (exitCode !== 0) context.note(`solution/solve.sh exited with ${exitCode}.${ending}`);
    return patch;
  });
}

async function readHarborTask(dir: string, id: string, context: ImportContext): Promise<ImportedTask> {
  const { note, scratch } = context;
  const config = parseHarborConfig((await readTextIn(dir, HARBOR_CONFIG)) ?? '');
  const instruction = (await readTextIn(dir, 'instruction.md'))?.replace(LEADING_CANARIES, '').trim();
  if (!instruction) throw new InputError('instruction.md is missing or empty.', 'Write there what the agent is to do.');
  const tests = await readFolder(dir, 'tests');
  const solution = await readFolder(dir, 'solution');
  const testScript = tests.find((file) => file.path === 'test.sh');
  const solveScript = solution.find((file) => file.path === 'solve.sh');
  if (!testScript)
    throw new InputError('tests/test.sh is missing.', 'Add it: it must write /logs/verifier/reward.txt.');
  const source = await readImage(dir, config, context);
  notesOnConfig(config, context.config).forEach(note);
  const env = withoutHostValues(config.environment.env, note);
  const testEnv = withoutHostValues(config.verifier.env, note);

  const store = await newStore(scratch);
  const withheld = [...under('tests', tests), ...under('solution', solution)];
  const taken = await takeStart(context, store, { ...source, workdir: config.environment.workdir }, (sandbox) =>
    scripts.findCopies(sandbox, withheld),
  );
  const { workdir } = taken;
  const isRoot = config.agent.user === undefined ? taken.isRoot : /^(0|root)$/.test(config.agent.user);
  note(
    `The agent is ${isRoot ? 'root' : 'a user of the image'} in Harbor. Here nothing runs as root, and only changes in ${workdir} are graded.`,
  );
  if (taken.hadHistory) note(`The git history in ${workdir} is not kept: a trial starts from one commit.`);
  scripts.notesOnTests(tests, workdir).forEach(note);

  const copies = new Map([...taken.seen].map(([place, file]) => [placeInImage(place, workdir), file]));
  const remove = scripts.copiesToRemove(copies, note);
  const inRepo = remove
    .filter((place) => place.startsWith(`${workdir}/`))
    .map((place) => place.slice(workdir.length + 1));
  const start = await store.commit(taken.commit, () => ({ remove: inRepo }));
  const image = relinkedImage(source, { workdir, opensRootsHome: isRoot, remove, links: scripts.HARBOR_LINKS });

  if (!solveScript) note('It has no solution/solve.sh, so the task is unchecked.');
  const patch =
    solveScript &&
    (await solve(context, {
      store,
      start,
      image,
      workdir,
      files: solution.map(scripts.asRunnable),
      script: scripts.asRunnable(solveScript),
      env: { ...env, ...withoutHostValues(config.solution.env, note) },
      timeoutMs: (config.agent.timeout_sec ?? SOLUTION_TIMEOUT_S) * 1000,
    }));
  const hidden = `${scripts.commandFor(scripts.asRunnable(testScript), '/tests/test.sh', workdir, testEnv)}; ${scripts.rewardCommand(tests)}`;
  return {
    id,
    prompt: [instruction, ...workdirSentence(workdir)].join('\n\n'),
    settings: {
      classification: 'internal',
      dockerfile: DOCKERFILE,
      ...(Object.keys(env).length > 0 && {
        env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value.split('$').join('$$')])),
      }),
      tests: {
        format: 'reward',
        hidden,
        timeout: `${Math.ceil(config.verifier.timeout_sec)}s`,
        paths: [scripts.TESTS_FOLDER],
      },
    },
    repo: await filesOfEntries(store, await store.list(start)),
    otherFiles: under(path.posix.dirname(DOCKERFILE), image),
    hiddenFiles: under(scripts.TESTS_FOLDER, tests.map(scripts.asRunnable)),
    solution: patch ?? null,
  };
}

export async function* findHarborTasks(root: string): AsyncGenerator<Candidate> {
  for (const dir of await findFolders(root, HARBOR_CONFIG)) {
    const id = path.basename(path.resolve(dir));
    yield { id, source: dir, read: (context) => readHarborTask(dir, id, context) };
  }
}
