// How the scripts in a Harbor task's tests/ and solution/ are run.
import path from 'node:path';
import { InputError } from '../../common/errors.js';
import { shellWord } from '../../common/shell.js';
import { clip, escapeRegExp } from '../../common/text.js';
import type { Config } from '../../config/schema.js';
import { isCode } from '../../ecosystems/file-kinds.js';
import { GUEST } from '../../guest/protocol.js';
import { LINK_MODE } from '../../repo/git-store.js';
import { type TaskFile, edited, withFiles } from '../../repo/task-file.js';
import { lastLines } from './in-sandbox.js';
import { RESTORE_INSTALLS, installingSteps, splitScript } from './script-installs.js';

/** In the repo, in the verifier only. */
export const TESTS_FOLDER = '.harbor-tests';
export const SOLUTION_FOLDER = `${GUEST.tmp}/harbor-solution`;
/** In the repo of a task with a separate verifier. The agent's /logs/artifacts leads there. */
export const ARTIFACTS_FOLDER = '.harbor-artifacts';
export const LOGS_FOLDER = `${GUEST.tmp}/harbor-logs`;
/** An image is read-only, so the paths that Harbor's scripts know lead to where a sandbox can write. */
export const HARBOR_LINKS = {
  '/tests': `${GUEST.workspace}/${TESTS_FOLDER}`,
  '/solution': SOLUTION_FOLDER,
  '/logs': LOGS_FOLDER,
};

/** Fetching takes longer than a script's own limit may allow for. */
const INSTALL_TIMEOUT_S = 1200;

/** As Harbor makes it executable. A shell cannot read a script that Windows saved. */
export const asRunnable = (file: TaskFile): TaskFile =>
  file.path.endsWith('.sh') && file.mode !== LINK_MODE
    ? { ...edited(file, (text) => text.replace(/^\xef\xbb\xbf/, '').replaceAll('\r\n', '\n')), mode: '100755' }
    : file;

/** Starts a script as Harbor does. `start` and `cwd` are written as a shell reads them. */
export function commandFor(start: string, cwd: string, env: Record<string, string>): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)} `);
  return `mkdir -p ${LOGS_FOLDER}/verifier ${LOGS_FOLDER}/agent ${LOGS_FOLDER}/artifacts && cd ${cwd} && ${variables.join('')}${start}`;
}

interface Script {
  /** Those of its folder, with itself. */
  files: readonly TaskFile[];
  place: '/tests/test.sh' | '/solution/solve.sh';
  cwd: string;
  env: Record<string, string>;
  /** A sandbox has these by itself, and a build does not. */
  taskEnv: Record<string, string>;
  seconds: number;
}

interface PreparedScript {
  files: TaskFile[];
  command: string;
  /** If it installs anything: the steps of an image that it needs, whose context is `files`. */
  installs?: { example: string; steps: string[] };
}

/** Makes a script ready to run in a sandbox, with no network. */
export function prepareScript({ files, place, cwd, env, taskEnv, seconds }: Script, { setup }: Config): PreparedScript {
  const { dir, base, name } = path.posix.parse(place);
  const text = Buffer.from(files.find((file) => file.path === base)?.content ?? '').toString('latin1');
  const start = (file: string): string => `${text.startsWith('#!') ? '' : 'bash '}${dir}/${file}`;
  const command = commandFor(start(base), cwd, env);
  const split = splitScript(text);
  if (split === undefined) return { files: [...files], command };
  const example = clip(split.example, 60);
  if (setup.dockerfileNetwork === 'none')
    throw new InputError(
      `${place.slice(1)} installs software ("${example}"). That is done once, in an image's build, to which your config grants no network.`,
      'If you trust the task, set "setup: { dockerfileNetwork: default }" in trialbox.yaml.',
    );
  const online = `${name}.online.sh`;
  const script = (file: string, content: string): TaskFile => ({
    path: file,
    content: Buffer.from(content, 'latin1'),
    mode: '100755',
  });
  const folder = HARBOR_LINKS[dir as keyof typeof HARBOR_LINKS];
  const steps = installingSteps(
    folder,
    commandFor(start(online), cwd, { ...taskEnv, ...env }),
    seconds + INSTALL_TIMEOUT_S,
  );
  return {
    files: withFiles(files, [script(base, split.offline), script(online, split.online)]),
    command: `${RESTORE_INSTALLS}\n${command}`,
    installs: { example, steps },
  };
}

/** What a sandbox kept a script from doing, by its output, as the end of a sentence that starts with its name. */
export function hindranceIn(output: string, workdir: string): string | undefined {
  const signs: [RegExp, string][] = [
    [
      /Could not resolve|failure (in name resolution|resolving)|Name or service not known|Network is unreachable|EAI_AGAIN|network was disabled/i,
      'needs a network',
    ],
    [
      /Read-only file system|Permission denied|Operation not permitted/,
      `needs root, or changes files outside ${workdir}`,
    ],
    [/: (command )?not found$/, 'needs a program that its image lacks'],
  ];
  const lines = output.split('\n');
  for (const [sign, cause] of signs) {
    const line = lines.find((one) => sign.test(one));
    if (line !== undefined) return `${cause}:\n${lastLines(line)}`;
  }
}

/** Harbor prefers reward.json. Where the tests never write one, only the code under test could have. */
export function rewardCommand(tests: readonly TaskFile[]): string {
  const mentions = (name: string): boolean => tests.some(({ content }) => content.includes(name));
  const [json, text] = ['json', 'txt'].map((kind) => `cat /logs/verifier/reward.${kind}`);
  return `${mentions('reward.txt') && !mentions('reward.json') ? text : `{ ${json} 2>/dev/null || ${text}; }`} >"$TRIALBOX_REPORT"`;
}

export function notesOnTests(tests: readonly TaskFile[], workdir: string): string[] {
  const scripts = tests.filter((file) => isCode(file.path)).map(({ content }) => content.toString());
  const findsInLink = new RegExp(`\\bfind["', ]+${escapeRegExp(workdir)}(?![\\w/.-])`);
  if (workdir === GUEST.workspace || !scripts.some((text) => findsInLink.test(text))) return [];
  return [`The tests run "find ${workdir}", which sees nothing, since that is now a link. Write "find ${workdir}/".`];
}
