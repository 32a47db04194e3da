// A Harbor task's tests/ and solution/: how they are run, and keeping them from the agent.
import path from 'node:path';
import { shellLine, shellWord } from '../../common/shell.js';
import { clip, escapeRegExp, listSome } from '../../common/text.js';
import { anyTool } from '../../ecosystems/ecosystems.js';
import { GUEST } from '../../guest/protocol.js';
import { LINK_MODE } from '../../repo/git-store.js';
import { type TaskFile, edited } from '../../repo/task-file.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { isCode } from '../../ecosystems/file-kinds.js';
import { runIn } from './image-start.js';

/** In the repo, in the verifier only. */
export const TESTS_FOLDER = '.harbor-tests';
export const SOLUTION_FOLDER = `${GUEST.tmp}/harbor-solution`;
const LOGS_FOLDER = `${GUEST.tmp}/harbor-logs`;
/** An image is read-only, so the paths that Harbor's scripts know lead to where a sandbox can write. */
export const HARBOR_LINKS = {
  '/tests': `${GUEST.workspace}/${TESTS_FOLDER}`,
  '/solution': SOLUTION_FOLDER,
  '/logs': LOGS_FOLDER,
};

const SMALLEST_TELLING_FILE = 30;
const SEARCH_TIMEOUT_MS = 300_000;
const INSTALLS = new RegExp(
  String.raw`^[^#\n]*\b(?:apt(?:-get)? +(?:-\S+ +)*install|apk add|${anyTool('download')}|(?:curl|wget) .*https:)\b.*`,
  'm',
);

/** As Harbor makes it executable. A shell cannot read a script that Windows saved. */
export const asRunnable = (file: TaskFile): TaskFile =>
  file.path.endsWith('.sh') && file.mode !== LINK_MODE
    ? { ...edited(file, (text) => text.replace(/^\xef\xbb\xbf/, '').replaceAll('\r\n', '\n')), mode: '100755' }
    : file;

/** Starts the script at `place` as Harbor does. */
export function commandFor(script: TaskFile, place: string, workdir: string, env: Record<string, string>): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)} `);
  const start = shellLine(script.content.toString().startsWith('#!') ? [place] : ['bash', place]);
  return `mkdir -p ${LOGS_FOLDER}/verifier ${LOGS_FOLDER}/agent ${LOGS_FOLDER}/artifacts && cd ${shellWord(workdir)} && ${variables.join('')}${start}`;
}

/** Harbor prefers reward.json. Where the tests never write one, only the code under test could have. */
export function rewardCommand(tests: readonly TaskFile[]): string {
  const mentions = (name: string): boolean => tests.some(({ content }) => content.includes(name));
  const [json, text] = ['json', 'txt'].map((kind) => `cat /logs/verifier/reward.${kind}`);
  return `${mentions('reward.txt') && !mentions('reward.json') ? text : `{ ${json} 2>/dev/null || ${text}; }`} >"$TRIALBOX_REPORT"`;
}

export function notesOnTests(tests: readonly TaskFile[], workdir: string): string[] {
  const scripts = tests.filter((file) => isCode(file.path)).map(({ content }) => content.toString());
  const install = INSTALLS.exec(tests.find((file) => file.path === 'test.sh')?.content.toString() ?? '')?.[0];
  const findsInLink = new RegExp(`\\bfind["', ]+${escapeRegExp(workdir)}(?![\\w/.-])`);
  return [
    install &&
      `tests/test.sh installs software ("${clip(install.trim(), 80)}"), which the verifier cannot. If the tests need it, install it in the Dockerfile.`,
    workdir !== GUEST.workspace &&
      scripts.some((text) => findsInLink.test(text)) &&
      `The tests run "find ${workdir}", which sees nothing, since that is now a link. Write "find ${workdir}/".`,
  ].filter((note) => typeof note === 'string');
}

/** Test code and solution code. Data that both sides hold may just as well be the task's input. */
function isSecret({ path: file }: TaskFile): boolean {
  return (
    isCode(file) && (file.startsWith('solution/') || /test|spec|check|verif|grad/i.test(path.posix.basename(file)))
  );
}

const essenceOf = (content: Buffer | string): string =>
  Buffer.from(content).toString('latin1').replaceAll('\r\n', '\n');

/** The copies of `withheld` that an agent could read in the image, each with the file that it is a copy of. */
export async function findCopies(sandbox: Sandbox, withheld: readonly TaskFile[]): Promise<Map<string, TaskFile>> {
  const telling = withheld.filter(({ content, mode }) => mode !== LINK_MODE && content.length >= SMALLEST_TELLING_FILE);
  const byContent = new Map(
    telling
      .toSorted((a, b) => Number(isSecret(a)) - Number(isSecret(b)))
      .map((file) => [essenceOf(file.content), file]),
  );
  const sizes = [...new Set(telling.map(({ content }) => content.length))];
  const copies = new Map<string, TaskFile>();
  if (sizes.length === 0) return copies;
  const anySize = sizes.flatMap((size) => ['-o', '-size', `${size}c`]).slice(1);
  const list = `${GUEST.tmp}/same-size`;
  const search = ['find', '/', '-xdev', '-type', 'f', '(', ...anySize, ')', '-print0'];
  const { exitCode } = await runIn(
    sandbox,
    { argv: ['sh', '-c', `"$@" >${list} 2>/dev/null`, 'sh', ...search] },
    SEARCH_TIMEOUT_MS,
  );
  // find exits with 1 for the folders that it may not enter.
  const found = exitCode === 0 || exitCode === 1 ? await sandbox.readFile(list, 2 ** 26) : null;
  if (found === null)
    throw new Error('Its image cannot be searched for copies of the tests and the solution: that takes "find".');
  const places = found.toString().split('\0').filter(Boolean);
  for (const place of places) {
    const content = await sandbox.readFile(place, Math.max(...sizes)).catch(() => null);
    const original = content && byContent.get(essenceOf(content));
    if (original) copies.set(place, original);
  }
  return copies;
}

/** Sorts copies into those that must go and those that stay, and says so. */
export function copiesToRemove(copies: ReadonlyMap<string, TaskFile>, note: (text: string) => void): string[] {
  const described = (places: readonly string[]): string =>
    listSome(
      places.map((place) => `${place} (${copies.get(place)?.path})`),
      5,
    );
  const secret = [...copies].filter(([, file]) => isSecret(file)).map(([place]) => place);
  const data = [...copies.keys()].filter((place) => !secret.includes(place));
  if (secret.length > 0)
    note(`The image held copies of the tests or the solution, which are removed: ${described(secret)}.`);
  if (data.length > 0)
    note(
      `The agent can read copies of data of the tests or the solution. Make sure that they are input: ${described(data)}.`,
    );
  return secret;
}
