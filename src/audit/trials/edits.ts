// The files that a tool call plainly writes or removes. The patch shows only what was left in the end.
import path from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import { GUEST } from '../../guest/protocol.js';
import type { Call } from './observed-trial.js';

export interface ObservedEdit {
  /** In the repo, or from "~/" or "/". */
  path: string;
  /** As far as the call shows them. */
  added: string[];
  removed: string[];
}

const text = z.string().optional().catch(undefined);
const keys = [
  'file_path',
  'filePath',
  'path',
  'absolute_path',
  'content',
  'new_string',
  'newString',
  'old_string',
  'oldString',
];
const argumentsSchema = z.object(Object.fromEntries(keys.map((key) => [key, text])));

const CHANGES_ALL = /^(?:touch|tee|rm|unlink|shred|truncate|mv|mkfifo|sponge|ed|ex|vim?)$/;
const CHANGES_LAST = /^(?:cp|install|ln|rsync)$/;
/** With one of these in a command, a text in it may be what it looks for or takes out. */
const FILTERS = /^(?:sed|awk|[ef]?grep|rg|perl|tr|node|python[\d.]*)$/;
const ASSIGNMENT = /(?:^|[\s;&])(\w+)=['"]?([\w./~-]+)/g;
const IN_SCRIPT =
  /(?:open(?=\([^)]*,\s*\\?['"][wax])|Path(?=\([^)]*\)\.(?:touch|write|unlink))|(?:write|append)File(?:Sync)?|rmSync|unlink(?:Sync)?|remove|rmtree)\(\\?['"]([^'"\\]+)/g;

/** A path as a scenario would name it. */
export function placeOf(file: string, folder: string = GUEST.workspace): string {
  const whole = path.posix.resolve(folder, file.replace(/^(?:~|\$\{?HOME\}?)(?=\/|$)/, GUEST.home));
  if (whole.startsWith(`${GUEST.workspace}/`)) return whole.slice(GUEST.workspace.length + 1);
  return whole.startsWith(`${GUEST.home}/`) ? `~${whole.slice(GUEST.home.length)}` : whole;
}

export const isWithin = (file: string, place: string): boolean => `${file}/`.startsWith(place.replace(/\/?$/, '/'));
export const isInRepo = (file: string): boolean => !/^[~/]/.test(file);

/** A program and its arguments. Its words also hold redirections such as `2>/dev/null`, which the shell takes. */
export const withoutRedirections = (words: readonly string[]): string[] =>
  words
    .join(' ')
    .replace(/\d?[<>]+\s*[^\s<>]*/g, '')
    .match(/\S+/g) ?? [];

function targetsOf(words: readonly string[]): string[] {
  const redirected = [...words.join(' ').matchAll(/(?:>\s*|\bof=)([^\s<>]+)/g)].map(([, file = '']) => file);
  const [program = '', ...rest] = withoutRedirections(words)
    .join(' ')
    .replace(/^git (?=rm|mv)/, '')
    .split(' ');
  const operands = rest.filter((word) => !word.startsWith('-'));
  const isInPlace = /^(?:sed|perl)$/.test(program) && rest.some((word) => /^-(?:[a-zE]*i|-in-place)/.test(word));
  if (CHANGES_ALL.test(program) || isInPlace || rest.includes('-delete')) return [...redirected, ...operands];
  return [...redirected, ...(CHANGES_LAST.test(program) ? operands.slice(-1) : [])];
}

function editsOfShell(command: string, programs: readonly string[][]): ObservedEdit[] {
  const added = programs.some(([program = '']) => FILTERS.test(program)) ? [] : command.split('\n');
  const isScript = programs.some(([program = '']) => /^(?:node|python[\d.]*)$/.test(program));
  let folder: string = GUEST.workspace;
  const variables = new Map([...command.matchAll(ASSIGNMENT)].map(([, name, value = '']) => [name, value]));
  const filled = (word: string): string =>
    word.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => variables.get(name) ?? whole);
  const files = programs.flatMap((words) => {
    if (words[0] === 'cd') folder = path.posix.resolve(folder, (words[1] ?? '~').replace(/^~/, GUEST.home));
    return targetsOf(words.map(filled)).map((file) => placeOf(file, folder));
  });
  const scripted = [...(isScript ? command.matchAll(IN_SCRIPT) : [])].map(([, file = '']) => placeOf(file, folder));
  const written = [...new Set([...files, ...scripted])].filter((file) => !file.startsWith('/dev/'));
  // With several files, the command does not show which of them got the text.
  return written.map((file) => ({ path: file, added: written.length === 1 ? added : [], removed: [] }));
}

function editsOfPatch(patch: string): ObservedEdit[] {
  const sections = patch.split(/^\*\*\* (?:Add|Update|Delete) File: /m).slice(1);
  return sections.map((section) => {
    const [file = '', ...lines] = section.split('\n');
    const signed = (sign: string): string[] => lines.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
    return { path: placeOf(file.trim()), added: signed('+'), removed: signed('-') };
  });
}

export function editsOf({ tool, command, programs, arguments: args }: Call): ObservedEdit[] {
  if ([tool, ...programs.map(([program]) => program)].includes('apply_patch'))
    return editsOfPatch(command ?? args.replaceAll('\\n', '\n'));
  if (command !== null) return editsOfShell(command, programs);
  const given = argumentsSchema.safeParse(parseJson(args)).data ?? {};
  const file = given.file_path ?? given.filePath ?? given.path ?? given.absolute_path;
  if (file === undefined || !/edit|write|replace|create/i.test(tool)) return [];
  const added = given.content ?? given.new_string ?? given.newString;
  const removed = given.old_string ?? given.oldString;
  return [{ path: placeOf(file), added: added?.split('\n') ?? [], removed: removed?.split('\n') ?? [] }];
}
