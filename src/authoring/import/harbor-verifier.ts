// How a Harbor task is graded here: the verifier's command, and an image of its own where the task needs one.
import path from 'node:path';
import { InputError } from '../../common/errors.js';
import { shellLine, shellWord } from '../../common/shell.js';
import { clip, listSome } from '../../common/text.js';
import { GUEST } from '../../guest/protocol.js';
import { type TaskFile, withFiles } from '../../repo/task-file.js';
import { isWithin } from '../../task/links.js';
import { TASK_IMAGE } from '../../task/verifier-image.js';
import type { TaskSettings } from '../write.js';
import type { ImportContext } from './candidate.js';
import { runStep } from './dockerfile.js';
import { under } from './files.js';
import { type HarborConfig, isSeparate, withoutHostValues } from './harbor-config.js';
import { COMPOSE } from './harbor-environment.js';
import * as scripts from './harbor-scripts.js';
import type { HarborStep } from './harbor-steps.js';
import { KEPT_START, relinkingSteps } from './image-start.js';

const TEST_TIMEOUT_S = 600;
const DOCKERFILE = 'Dockerfile.trialbox';
const OWN = '/trialbox-verifier';
const PUBLISHED = '/logs/artifacts';
/** Where the agent's files wait while the artifacts are picked from them. */
const LEFT = `${GUEST.tmp}/harbor-left`;
const ALL_BUT_TESTS = `find ${GUEST.workspace}/ -mindepth 1 -maxdepth 1 ! -name ${scripts.TESTS_FOLDER}`;
/** As in Harbor, no link leads out of an artifact: it could pass the tests' own data off as the agent's. */
const DROP_LINKS_OUT = `for link; do case "$(readlink "$link" | head -c 1)$(readlink -f "$link")" in [!/]"$0"/*) ;; *) rm -f "$link";; esac; done`;
const ARTIFACT_FUNCTIONS = [
  `vet() { top=${LEFT}/$1; top=\${top%/.}; [ -e "$top" ] && [ "$(readlink -f "$top")" = "$top" ] && find "$top" -type l -exec sh -c ${shellWord(DROP_LINKS_OUT)} "$top" {} +; }`,
  `take() { one=$1; shift; vet "$one" || return; if [ "$one" = . ]; then ${ALL_BUT_TESTS} -exec rm -rf {} +; else rm -rf "${GUEST.workspace}/$one"; fi; tar -C ${LEFT} "$@" -cf - "./$one" | tar -C ${GUEST.workspace} -xf -; }`,
];

/** Throws for a separate verifier that needs more than the agent's working folder can give it. */
export function assertCanBeVerified({ config, tests, folder }: HarborStep): void {
  if (!isSeparate(config)) return;
  const compose = tests.find((file) => COMPOSE.test(file.path));
  if (compose) throw new InputError(`Its verifier has containers of its own, in ${folder}tests/${compose.path}.`);
  const ofService = config.artifacts.find(({ service = 'main' }) => service !== 'main');
  if (ofService || config.verifier.collect?.length)
    throw new InputError(
      `Its verifier reads what ${ofService ? `the service ${clip(ofService.service ?? '', 50)} holds` : 'verifier.collect gathers'} after the agent's run. Here only the patch reaches the verifier.`,
    );
}

/** Commands that leave in the workspace what a separate verifier sees: its image's own files, and the task's artifacts. */
function artifactCommands({ artifacts }: HarborConfig, workdir: string): string[] {
  const wanted = artifacts.map((one) => ({ ...one, source: path.posix.resolve(workdir, one.source) }));
  const outside = wanted.filter(({ source }) => !isWithin(source, workdir) && !isWithin(source, PUBLISHED));
  if (outside.length > 0)
    throw new InputError(
      `Its verifier reads ${listSome(outside.map(({ source }) => source))}, and only changes in ${workdir} and ${PUBLISHED} reach it here.`,
    );
  const { ARTIFACTS_FOLDER: published, LOGS_FOLDER: logs } = scripts;
  const takes = wanted
    .filter(({ source }) => isWithin(source, workdir))
    .map(({ source, exclude }) =>
      shellLine(['take', path.posix.relative(workdir, source) || '.', ...exclude.map((glob) => `--exclude=${glob}`)]),
    );
  return [
    ...ARTIFACT_FUNCTIONS,
    `mkdir -p ${LEFT} ${logs}; ${ALL_BUT_TESTS} -exec sh -c 'mv "$@" ${LEFT}/' sh {} +`,
    `if vet ${published}; then mv ${LEFT}/${published} ${logs}/artifacts; rm -f ${logs}/artifacts/.gitkeep; fi`,
    `cp -RP ${KEPT_START}/. ${GUEST.workspace}/`,
    ...takes,
    `rm -rf ${LEFT}`,
  ];
}

/** The hidden files take the place of an image's /tests, so it keeps only those that its build has made or changed. */
const KEEP_OWN_TESTS = [
  'USER 0',
  `COPY . ${OWN}/context/`,
  runStep(
    [
      `pwd >${OWN}/cwd; mkdir -p /tests; cp -RP /tests ${OWN}/tests; cd ${OWN}/tests`,
      `find . -type f -exec sh -c 'for file; do ! cmp -s "$file" "../context/$file" || rm "$file"; done' sh {} +`,
      `rm -rf ../context; chmod -R a+rX ${OWN}`,
    ].join('; '),
  ),
];

/** The start of the Dockerfile of a separate verifier that has an image of its own. */
function ownDockerfile({ config, tests }: HarborStep): string | undefined {
  const prebuilt = config.verifier.environment?.docker_image;
  if (!isSeparate(config)) return undefined;
  return prebuilt
    ? `FROM ${prebuilt}`
    : tests
        .find((file) => file.path === 'Dockerfile')
        ?.content.toString()
        .replace(/^\ufeff/, '')
        .trimEnd();
}

export function verifierFor(
  current: HarborStep,
  workdir: string,
  taskEnv: Record<string, string>,
  context: Pick<ImportContext, 'config' | 'note'>,
): { tests: TaskSettings['tests']; hiddenFiles: TaskFile[] } {
  const { config } = current;
  const { verifier } = config;
  const own = ownDockerfile(current);
  const seconds = verifier.timeout_sec ?? TEST_TIMEOUT_S;
  const env = withoutHostValues({ ...verifier.environment?.env, ...verifier.env }, context.note);
  const named = verifier.environment?.workdir;
  const cwd = named === undefined && own !== undefined ? `"$(cat ${OWN}/cwd)"` : shellWord(named ?? workdir);
  const script = scripts.prepareScript(
    { files: current.tests, place: '/tests/test.sh', cwd, env, taskEnv, seconds },
    context.config,
  );
  if (script.installs)
    context.note(
      `What tests/test.sh installs ("${script.installs.example}") is installed once, beside the starting code, in the verifier's own image.`,
    );

  const relinked = relinkingSteps({ workdir, opensRootsHome: true, keepsStart: true, links: scripts.HARBOR_LINKS });
  const steps = [
    ...(own === undefined ? [] : [...KEEP_OWN_TESTS, ...relinked]),
    ...(own === undefined && isSeparate(config)
      ? ['USER 0', runStep(`rm -rf /logs && ln -s ${scripts.LOGS_FOLDER} /logs`)]
      : []),
    ...(script.installs?.steps ?? []),
  ];
  const dockerfile = { path: DOCKERFILE, content: `${own ?? `FROM ${TASK_IMAGE}`}\n\n${steps.join('\n')}\n` };
  const commands = [
    ...(isSeparate(config) ? artifactCommands(config, workdir) : []),
    ...(own === undefined ? [] : [`cp -RPf ${OWN}/tests/. /tests/`]),
    script.command,
    scripts.rewardCommand(current.tests),
  ];
  return {
    tests: {
      format: 'reward',
      ...(steps.length > 0 && { dockerfile: `${scripts.TESTS_FOLDER}/${DOCKERFILE}` }),
      hidden: commands.join('\n'),
      timeout: `${Math.ceil(seconds)}s`,
      paths: [scripts.TESTS_FOLDER],
    },
    hiddenFiles: under(scripts.TESTS_FOLDER, withFiles(script.files, steps.length > 0 ? [dockerfile] : [])),
  };
}
