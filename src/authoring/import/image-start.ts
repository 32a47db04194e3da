// Harbor and SWE-bench keep a task's starting code in its image, where trialbox has a repo at /workspace. The code is
// taken out of the image, and a link to /workspace is left in its place.
import { InputError } from '../../common/errors.js';
import { shellLine, shellWord } from '../../common/shell.js';
import { clip } from '../../common/text.js';
import { GUEST } from '../../guest/protocol.js';
import type { GitStore } from '../../repo/git-store.js';
import type { TaskFile } from '../../repo/task-file.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { ImportContext } from './candidate.js';
import { type ImageFiles, runStep, withSteps } from './dockerfile.js';
import { LONGEST_OUTPUT, commitWorkspace, inSandbox, lastLines, runIn } from './in-sandbox.js';

const COPY = '/trialbox-start';
/** Where an image keeps a copy of the code as it was, if it is asked to. */
export const KEPT_START = '/trialbox-kept';
/** A step of a Dockerfile may leave this file for `takeStart`, whoever it runs as. */
export const BUILD_RECORD = '/tmp/.trialbox-record';
const COPY_TIMEOUT_MS = 600_000;
/** The image could not do without these, or a sandbox covers them. */
const SYSTEM_FOLDER =
  /^\/(?:(?:usr(?:\/local)?|var|opt|home)$|(?:bin|sbin|etc|lib\d*|tmp|proc|sys|dev|home\/agent|opt\/trialbox|usr\/(?:local\/)?(?:bin|lib))(?:\/|$))/;

export interface Start<T> {
  /** Where the code was in the image. */
  workdir: string;
  /** Whether the image's own user is root. */
  isRoot: boolean;
  /** Whether the code was in a git repo. */
  hadHistory: boolean;
  /** What `BUILD_RECORD` holds. */
  record: string;
  commit: string;
  seen: T;
}

/** They leave a copy of the code that anyone may read. With no `workdir`, the image's own is taken, or else /app. */
function copyingSteps(workdir: string | undefined): string[] {
  const script = [
    `set -e; mkdir -p ${COPY}/files /root; chmod a+rx /root; mv /tmp/.trialbox-user ${COPY}/user`,
    `[ ! -e ${BUILD_RECORD} ] || mv ${BUILD_RECORD} ${COPY}/record`,
    `dir=${workdir === undefined ? '$PWD' : shellWord(workdir)}; [ "$dir" != / ] || dir=/app`,
    `mkdir -p "$dir"; cd "$dir"; pwd -P >${COPY}/workdir; cp -a ./. ${COPY}/files; cd ${COPY}/files`,
    `find . -name .git -prune -print -exec rm -rf {} + >${COPY}/histories`,
    // Git cannot hold an empty folder.
    `find . -mindepth 1 -type d -empty -exec sh -c ': >"$0/.gitkeep"' {} ';'; chmod -R a+rX ${COPY}`,
  ];
  return [runStep('id -u >/tmp/.trialbox-user'), 'USER 0', runStep(script.join('; '))];
}

/** `look` sees the image as an agent would. */
export async function takeStart<T>(
  context: ImportContext,
  store: GitStore,
  { workdir, ...source }: ImageFiles & { workdir: string | undefined },
  look: (sandbox: Sandbox) => Promise<T>,
): Promise<Start<T>> {
  const spec = await context.buildImage(withSteps(source, copyingSteps(workdir)));
  return inSandbox(spec, context.signal, async (sandbox) => {
    const read = async (name: string): Promise<string> =>
      (await sandbox.readFile(`${COPY}/${name}`, LONGEST_OUTPUT))?.toString().trim() ?? '';
    const found = await read('workdir');
    if (!/^\/.+$/.test(found) || SYSTEM_FOLDER.test(found))
      throw new InputError(
        `It works in ${clip(found, 200)}, which cannot be made a repo.`,
        'Give its code a folder of its own.',
      );
    await sandbox.load();
    const { exitCode, output } = await runIn(
      sandbox,
      { argv: ['cp', '-RP', `${COPY}/files/.`, GUEST.workspace] },
      COPY_TIMEOUT_MS,
    );
    if (exitCode !== 0) throw new InputError(`${found} cannot be copied out of its image:\n${lastLines(output)}`);
    const commit = await commitWorkspace(sandbox, store);
    const isRoot = (await read('user')) === '0';
    const hadHistory = (await read('histories')) !== '';
    return { workdir: found, isRoot, hadHistory, record: await read('record'), commit, seen: await look(sandbox) };
  });
}

/** `look` also sees a copy of the code that anyone may read. This is where a file of that copy came from. */
export const placeInImage = (file: string, workdir: string): string =>
  file.startsWith(`${COPY}/files/`) ? workdir + file.slice(`${COPY}/files`.length) : file;

interface Relinking {
  workdir: string;
  /** Tools that root installed often lie in its home. */
  opensRootsHome: boolean;
  keepsStart?: boolean;
  remove?: readonly string[];
  /** Further links, by where they are. */
  links?: Record<string, string>;
  /** Further commands for root. */
  steps?: readonly string[];
}

/** The steps that put a link in the place of the code. */
export function relinkingSteps({
  workdir,
  opensRootsHome,
  keepsStart,
  remove = [],
  links = {},
  steps = [],
}: Relinking): string[] {
  const isWorkspace = workdir === GUEST.workspace;
  const all = Object.entries({ ...links, ...(!isWorkspace && { [workdir]: GUEST.workspace }) });
  const script = [
    shellLine(['mkdir', '-p', workdir]),
    ...(remove.length > 0 ? [shellLine(['rm', '-rf', '--', ...remove])] : []),
    ...(keepsStart
      ? [
          `cp -a ${shellWord(`${workdir}/.`)} ${KEPT_START} && find ${KEPT_START} -name .git -prune -exec rm -rf {} + && chmod -R a+rX ${KEPT_START}`,
        ]
      : []),
    shellLine(['rm', '-rf', '--', ...new Set([workdir, ...all.map(([place]) => place)])]),
    ...all.map(([place, target]) => shellLine(['ln', '-s', target, place])),
    ...(opensRootsHome && workdir !== '/root' ? ['{ [ ! -d /root ] || chmod a+rx /root; }'] : []),
  ];
  const why = '# Added by "trialbox task import": the code is now the repo at /workspace.';
  return [why, 'USER 0', 'WORKDIR /', runStep(script.join(' && ')), ...steps.map(runStep)];
}

/** The context of the task's own image. */
export const relinkedImage = (source: ImageFiles, relinking: Relinking): TaskFile[] =>
  withSteps(source, relinkingSteps(relinking));

export const workdirSentence = (workdir: string): string[] =>
  workdir === GUEST.workspace
    ? []
    : [`\`${workdir}\` is a link to \`${GUEST.workspace}\`, where you start. Only changes there are kept.`];
