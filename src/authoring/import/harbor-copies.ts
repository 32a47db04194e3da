// Finds copies of a Harbor task's tests and solution in its image, where the agent could read them.
import path from 'node:path';
import { listSome } from '../../common/text.js';
import { isCode } from '../../ecosystems/file-kinds.js';
import { GUEST } from '../../guest/protocol.js';
import { LINK_MODE } from '../../repo/git-store.js';
import type { TaskFile } from '../../repo/task-file.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { runIn } from './in-sandbox.js';

const SMALLEST_TELLING_FILE = 30;
const SEARCH_TIMEOUT_MS = 300_000;

/** Test code and solution code. Data that both sides hold may just as well be the task's input. */
function isSecret({ path: file }: TaskFile): boolean {
  return (
    isCode(file) && (file.startsWith('solution/') || /test|spec|check|verif|grad/i.test(path.posix.basename(file)))
  );
}

const withLfEndings = (content: Buffer | string): string =>
  Buffer.from(content).toString('latin1').replaceAll('\r\n', '\n');

/** The copies of `withheld` that an agent could read in the image, each with the file that it is a copy of. */
export async function findCopies(sandbox: Sandbox, withheld: readonly TaskFile[]): Promise<Map<string, TaskFile>> {
  const telling = withheld.filter(({ content, mode }) => mode !== LINK_MODE && content.length >= SMALLEST_TELLING_FILE);
  const byContent = new Map(
    telling
      .toSorted((a, b) => Number(isSecret(a)) - Number(isSecret(b)))
      .map((file) => [withLfEndings(file.content), file]),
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
    const original = content && byContent.get(withLfEndings(content));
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
