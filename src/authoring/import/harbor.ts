import path from 'node:path';
import { InputError } from '../../common/errors.js';
import { shellLine } from '../../common/shell.js';
import { GUEST } from '../../guest/protocol.js';
import { diff } from '../../repo/changes.js';
import type { GitStore } from '../../repo/git-store.js';
import type { TaskFile } from '../../repo/task-file.js';
import { asLiterals } from '../services/words.js';
import { type ImportCandidate, DOCKERFILE, type ImportContext, type ImportedTask } from './candidate.js';
import { type ImageFiles, withSteps } from './dockerfile.js';
import { commitFiles, filesOfEntries, findFolders, newStore, readTextIn, under } from './files.js';
import {
  HARBOR_CONFIG,
  type HarborConfig,
  isSeparate,
  notesOnConfig,
  parseHarborConfig,
  withoutHostValues,
} from './harbor-config.js';
import { copiesToRemove, findCopies } from './harbor-copies.js';
import { entrypointStep, servicesOfEntrypoint } from './harbor-entrypoint.js';
import { type Services, readEnvironment } from './harbor-environment.js';
import { explainFault } from './harbor-fault.js';
import * as scripts from './harbor-scripts.js';
import { type Place, setUp, solve } from './harbor-solve.js';
import { type HarborStep, readSteps } from './harbor-steps.js';
import { assertCanBeVerified, verifierFor } from './harbor-verifier.js';
import { placeInImage, relinkedImage, takeStart, workdirSentence } from './image-start.js';
import { splitScript } from './script-installs.js';

const readConfig = async (dir: string): Promise<HarborConfig> =>
  parseHarborConfig((await readTextIn(dir, HARBOR_CONFIG)) ?? '');

/** Harbor's own terminal agent is told of these in its prompt too. */
function toolSentences(
  { environment: { mcp_servers: servers, skills_dir: skills } }: HarborConfig,
  note: ImportContext['note'],
): string[] {
  const lines = servers.map(({ name, transport, url, command, args }) =>
    command === undefined
      ? `- ${name}, over ${transport}: ${url ?? ''}`
      : `- ${name}, over stdio: \`${shellLine([command, ...args])}\``,
  );
  if (lines.length > 0 || skills)
    note("Its MCP servers and skills are named in the prompt, and are not added to an agent's own settings.");
  return [
    ...(lines.length > 0 ? [['These MCP servers are there for you:', ...lines].join('\n')] : []),
    ...(skills ? [`Your skills are the folders in \`${skills}\`. The \`SKILL.md\` in each says what to do.`] : []),
  ];
}

interface TaskImage {
  workdir: string;
  /** What its working folder held. */
  commit: string;
  files: TaskFile[];
  services: Services['settings'];
}

/** Takes the code and any answers out of the task's image. */
async function makeImage(
  original: ImageFiles,
  steps: readonly HarborStep[],
  config: HarborConfig,
  store: GitStore,
  context: ImportContext,
): Promise<TaskImage> {
  const { note } = context;
  const entrypoint = (await context.buildImage(withSteps(original, []))).image.defaults?.entrypoint ?? [];
  const source =
    entrypoint.length === 0
      ? original
      : { ...original, dockerfile: `${original.dockerfile.trimEnd()}\n${entrypointStep(entrypoint)}` };
  const withheld = steps.flatMap(({ tests, solution }) => [...under('tests', tests), ...under('solution', solution)]);
  const taken = await takeStart(context, store, { ...source, workdir: config.environment.workdir }, (sandbox) =>
    findCopies(sandbox, withheld),
  );
  const { workdir } = taken;
  const isRoot = config.agent.user === undefined ? taken.isRoot : /^(0|root)$/.test(config.agent.user);
  note(
    `The agent is ${isRoot ? 'root' : 'a user of the image'} in Harbor. Here nothing runs as root, and only changes in ${workdir} are graded.`,
  );
  if (taken.hadHistory) note(`The git history in ${workdir} is not kept: a trial starts from one commit.`);

  const copies = new Map([...taken.seen].map(([place, file]) => [placeInImage(place, workdir), file]));
  const remove = copiesToRemove(copies, note);
  const inRepo = remove
    .filter((place) => place.startsWith(`${workdir}/`))
    .map((place) => place.slice(workdir.length + 1));
  const cleaned = await store.commit(taken.commit, () => ({ remove: inRepo }));
  // What an agent leaves in /logs/artifacts goes to a separate verifier, so it has to be part of the patch.
  const publishes = isSeparate(config);
  const { ARTIFACTS_FOLDER: published, HARBOR_LINKS: links } = scripts;
  const installs = withheld.some(
    ({ path: file, content }) => /^(tests\/test|solution\/solve)\.sh$/.test(file) && splitScript(content.toString()),
  );
  return {
    workdir,
    commit: publishes ? await commitFiles(store, [{ path: `${published}/.gitkeep`, content: '' }], cleaned) : cleaned,
    files: relinkedImage(source, {
      workdir,
      opensRootsHome: isRoot,
      keepsStart: publishes || installs,
      remove,
      links,
      steps: publishes
        ? [
            `rm /logs && mkdir /logs && ln -s ${scripts.LOGS_FOLDER}/verifier ${scripts.LOGS_FOLDER}/agent /logs/ && ln -s ${GUEST.workspace}/${published} /logs/artifacts`,
          ]
        : [],
    }),
    services: entrypoint.length === 0 ? {} : servicesOfEntrypoint(taken.record, note),
  };
}

/** The commit that the last of `steps` starts from: what the solutions of the others leave. */
async function startOfLast(place: Place, first: string, steps: readonly HarborStep[]): Promise<string> {
  let commit = first;
  for (const step of steps) {
    commit = await setUp(place, commit, step);
    if (step === steps.at(-1)) break;
    const solved = await solve(place, commit, step);
    if (!solved)
      throw new InputError(
        `It starts from what the step before leaves, and ${step.folder}solution/solve.sh is missing.`,
      );
    commit = solved.commit;
  }
  return commit;
}

async function readHarborTask(dir: string, id: string, stepAt: number, context: ImportContext): Promise<ImportedTask> {
  const { note, scratch } = context;
  const steps = await readSteps(dir, await readConfig(dir), stepAt);
  const step = steps.at(-1) as HarborStep;
  const { config } = step;
  assertCanBeVerified(step);
  const env = withoutHostValues(config.environment.env, note);
  const environment = await readEnvironment(dir, config, env, context);
  notesOnConfig(config, context.config).forEach(note);
  if (config.steps.length > 1)
    note(
      `It is step ${stepAt + 1} of ${config.steps.length}, each a task here. Harbor goes on from the agent's own work and joins the rewards. Here a step starts from the earlier solutions.`,
    );

  const store = await newStore(scratch);
  const image = await makeImage(environment.image, steps, config, store, context);
  const { workdir } = image;
  scripts.notesOnTests(step.tests, workdir).forEach(note);
  const { tests, hiddenFiles } = verifierFor(step, workdir, env, context);
  const services = { ...environment.services.settings, ...image.services };
  const hasServices = Object.keys(services).length > 0;
  if (hasServices) note('The tests get fresh services, which hold nothing that the agent did to its own.');
  const variables = { ...environment.env, ...asLiterals(env) };
  const settings = {
    classification: 'internal' as const,
    dockerfile: DOCKERFILE,
    ...(Object.keys(variables).length > 0 && { env: variables }),
    ...(hasServices && { services }),
  };
  const otherFiles = [...under(path.posix.dirname(DOCKERFILE), image.files), ...environment.services.files];
  const repoAt = async (commit: string): Promise<TaskFile[]> => filesOfEntries(store, await store.list(commit));

  const spec = await context.sandboxOf({ settings, otherFiles, repo: await repoAt(image.commit) });
  const place = { context, store, spec, workdir, env };
  const start = await startOfLast(place, image.commit, steps);
  const solved = await solve(place, start, step);
  const solution = solved ? (await diff(store, start, solved.commit)).patch : null;
  if (solution === null) note('It has no solution/solve.sh, so the task is unchecked.');
  else if (solution.length === 0)
    throw new InputError(
      `${step.folder}solution/solve.sh changes nothing in ${workdir}, and only changes there are graded.${solved?.ending}`,
    );
  return {
    id,
    prompt: [step.instruction, ...toolSentences(config, note), ...workdirSentence(workdir)].join('\n\n'),
    settings: { ...settings, tests },
    repo: await repoAt(start),
    otherFiles,
    hiddenFiles,
    solution,
    explainFault:
      solution === null ? undefined : (runTests) => explainFault(runTests, { config, workdir, hasServices }),
  };
}

/** Each step of a task is a task of its own, since a trial is graded once. */
export async function* findHarborTasks(root: string): AsyncGenerator<ImportCandidate> {
  for (const dir of await findFolders(root, HARBOR_CONFIG)) {
    const name = path.basename(path.resolve(dir));
    // A config that cannot be read is met again when the task is.
    const { steps } = await readConfig(dir).catch(() => ({ steps: [] }));
    const ids = steps.length > 1 ? steps.map((step, at) => `${name}.${at + 1}-${step.name}`) : [name];
    for (const [at, id] of ids.entries())
      yield { id, source: dir, read: (context) => readHarborTask(dir, id, at, context) };
  }
}
