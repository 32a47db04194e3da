// A script that installs software as it runs has no network here, and is not root. So it runs once while an image is
// built, and from then on without the commands that install, and with the caches that it filled.
import { shellWord } from '../../common/shell.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { GUEST } from '../../guest/protocol.js';
import type { TaskFile } from '../../repo/task-file.js';
import { copyStep, runStep } from './dockerfile.js';
import { KEPT_START } from './image-start.js';

const RULES = ECOSYSTEMS.flatMap(({ scriptInstalls }) => scriptInstalls ?? []);
/** Caches hold their own path, so they are filled where a sandbox can write, and are put back there. */
const CACHE = `${GUEST.tmp}/install-cache`;
const KEPT_CACHE = '/trialbox-cache';
const FAILED = `${GUEST.tmp}/install-failed`;

const anyOf = (patterns: readonly RegExp[]): RegExp =>
  new RegExp(`^(?:${patterns.map(({ source }) => source).join('|')})(?:\\s|$)`);
const LASTING = anyOf([
  /(?:apt-get|apt|apk|dnf|microdnf|yum)(?: +-\S+)* +(?:update|upgrade|install|add|clean)/,
  /rm -rf \/var\/lib\/apt\/lists\S*/,
  ...RULES.map(({ lasting }) => lasting),
]);
const CACHED = anyOf(RULES.map(({ cached }) => cached));
const INSTALLER = /^(?:curl|wget) .*\bhttps:\/\//;
const INTO_SHELL = /^\|[ \t\n]*(?:(?:sudo|env|-E|\w+=\S*) +)*(?:ba)?sh\b(?:[<>]&|&>|[^\n;&|()])*/;
/** What a shell does not take for commands: escapes, quotes, comments and here-documents. */
const TEXT = /\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"|(?<=^|\s)#.*|<<-?[ \t]*(['"]?)(\w+)\1[^]*?^\t*\2$/gm;
const COMMAND = /(?:[<>]&|&>|[^\n;&|()`])+/g;
const KEYWORDS = /^\s*(?:(?:if|then|else|elif|do|while|until|!|\{)\s+)*/;
const PREFIXES = /^(?:(?:sudo|env|-E|\w+=\S*)\s+)*/;

interface Install {
  start: number;
  /** Where the command that can fail ends, and where the shell that it may feed does. */
  end: number;
  wholeEnd: number;
  isLasting: boolean;
  /** The script has an answer of its own to a failure. */
  mayFail: boolean;
  text: string;
}

function installsIn(script: string): Install[] {
  const code = script.replace(TEXT, (text) => (/^(#|\\\n)/.test(text) ? ' ' : '_').repeat(text.length));
  return [...code.matchAll(COMMAND)].flatMap(({ 0: command, index }) => {
    const start = index + (KEYWORDS.exec(command)?.[0].length ?? 0);
    const end = index + command.trimEnd().length;
    const skipped = PREFIXES.exec(code.slice(start, end))?.[0].length ?? 0;
    const text = script.slice(start + skipped, end).replace(/(?:\\\n|\s)+/g, ' ');
    const next = index + command.length;
    const shell = INSTALLER.test(text) ? INTO_SHELL.exec(code.slice(next))?.[0] : undefined;
    const isLasting = shell !== undefined || LASTING.test(text);
    if (!isLasting && !CACHED.test(text)) return [];
    const wholeEnd = shell === undefined ? end : next + shell.trimEnd().length;
    const mayFail = /^\s*\|\|/.test(code.slice(wholeEnd)) || /\b(if|elif|while|until)\s/.test(code.slice(index, start));
    return { start, end, wholeEnd, isLasting, mayFail, text };
  });
}

export interface SplitScript {
  /** A command that needs a network. */
  example: string;
  /** As it was, but it leaves a mark if an install fails. */
  online: string;
  offline: string;
}

/** Undefined if the script installs nothing. */
export function splitScript(script: string): SplitScript | undefined {
  const installs = installsIn(script);
  if (installs[0] === undefined) return undefined;
  let [online, offline] = [script, script];
  for (const { start, end, wholeEnd, mayFail } of installs.filter(({ isLasting }) => isLasting).reverse()) {
    const marked = `{ ${script.slice(start, end)} || { : >${FAILED}; false; }; }`;
    if (!mayFail) online = online.slice(0, start) + marked + online.slice(end);
    offline = `${offline.slice(0, start)}true${offline.slice(wholeEnd)}`;
  }
  const telling = installs.find(({ text }) => !/ update\b/.test(text)) ?? installs[0];
  return { example: telling.text, online, offline };
}

const variablesOf = (cache: string): [string, string][] =>
  RULES.flatMap((rules) => Object.entries(rules.variables(cache)));
const OFFLINE = RULES.flatMap(({ offline }) => Object.entries(offline));
const assignments = (variables: readonly [string, string][]): string =>
  variables.map(([name, value]) => `${name}=${shellWord(value)}`).join(' ');

/**
 * The steps of a Dockerfile that copy its context to `folder` and run `command` there, beside the starting code. Whether
 * the command succeeds does not matter, unless an install fails.
 */
export function installingSteps(folder: string, command: string, timeoutSeconds: number): string[] {
  const script = [
    `export HOME=/root ${assignments(variablesOf(CACHE))}`,
    `mkdir -p /root ${CACHE} ${GUEST.workspace}; cp -a ${KEPT_START}/. ${GUEST.workspace}`,
    `timeout ${Math.ceil(timeoutSeconds)} sh -c ${shellWord(command)} </dev/null; ended=$?`,
    `if [ -e ${FAILED} ]; then echo 'An install failed.'; exit 1; fi`,
    `if [ $ended = 124 ]; then echo 'It ran out of time.'; exit 1; fi`,
    `cd /; mv ${CACHE} ${KEPT_CACHE}; rm -rf ${GUEST.workspace} ${folder}; chmod -R a+rX ${KEPT_CACHE}; [ -L /root ] || chmod -R a+rX /root`,
  ];
  return ['USER 0', `COPY . ${folder}/`, runStep(script.join('; '))];
}

/** Comes before the offline script. What it installed into root's home shows in the sandbox's own. */
export const RESTORE_INSTALLS = [
  `cp -RPp ${KEPT_CACHE} ${CACHE}`,
  `for one in /root/.[!.]* /root/*; do [ "$one" = /root/.cache ] || [ ! -e "$one" ] || ln -s "$one" "$HOME/" 2>/dev/null; done`,
  `export ${assignments([...variablesOf(CACHE), ...OFFLINE])}`,
].join('; ');

/** For a service whose programs fetch their dependencies as they start: the steps that do so ahead, and the folder that they fill. */
export function prefetchingSteps(context: readonly TaskFile[]): { steps: string[]; cache: string } | undefined {
  const fetches = context.flatMap(({ path: file, content }, at) => {
    const fetcher = RULES.map((rules) => rules.fetcherOf?.(file, content.toString())).find(Boolean);
    const place = `${GUEST.tmp}/program-${at}${/\.\w+$/.exec(file)?.[0] ?? ''}`;
    return fetcher ? [copyStep(file, place), runStep(fetcher(place))] : [];
  });
  if (fetches.length === 0) return undefined;
  const steps = [
    'USER 0',
    `ENV ${assignments(variablesOf(KEPT_CACHE))}`,
    ...fetches,
    runStep(`mkdir -p ${KEPT_CACHE} && chmod -R a+rX ${KEPT_CACHE}`),
    `ENV ${assignments(OFFLINE)}`,
  ];
  return { steps, cache: KEPT_CACHE };
}
