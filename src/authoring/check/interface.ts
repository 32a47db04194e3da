// What the hidden tests need to find by name, and no agent could know to write.
import { clip, escapeRegExp } from '../../common/text.js';
import { isCode, isProse } from '../../ecosystems/file-kinds.js';
import {
  NOT_DATA,
  STOCK_NAMES,
  loads,
  namesDefined,
  namesOfModule,
  namesUsed,
  signatureOf,
  withoutOwnErrors,
} from '../../ecosystems/source-names.js';
import { type Source, readSource } from '../../ecosystems/source-text.js';
import type { Change } from '../../repo/changes.js';
import { type TextFile, squash } from './source-text.js';

const MOST_CANDIDATES = 300;
const LONGEST_STRING = 200;

export interface Need {
  kind: 'file' | 'name' | 'string';
  text: string;
  /** Where the reference fix has it. */
  file: string;
  /** For a function: its name and parameters. */
  signature?: string;
  /** How it calls the functions that it is given. */
  callbacks?: string[];
}

const unescaped = (text: string): string => text.replace(/\\([^\w\s])/g, '$1');
/** The fixed parts of a template, a format string or a pattern. */
const partsOf = (text: string): string[] =>
  text
    .split(/\$?\{[^{}]*\}|%[-\d.]*[a-z]|\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[a-z][+*]?)|\.[*+]\??|^\^|\$$|\n/)
    .map((part) => unescaped(part).trim());
const isText = (text: string): boolean => text.length <= LONGEST_STRING && /\p{L}{2}.|.\p{L}{2}/u.test(text);
const stringsIn = ({ strings }: Source): string[] =>
  [...new Set(strings.filter(({ before }) => !NOT_DATA.test(before)).flatMap(({ text }) => partsOf(text)))].filter(
    isText,
  );

/** Whether `part` is in `text`, and not as a piece of a longer word. */
function holds(text: string, part: string): boolean {
  if (!text.includes(part)) return false;
  const before = /^\w/.test(part) ? '(?<![\\w$])' : '';
  const after = /\w$/.test(part) ? '(?![\\w$])' : '';
  return new RegExp(before + escapeRegExp(part) + after).test(text);
}

function needsFrom(change: Change, used: ReadonlySet<string>, asked: readonly string[], testText: string): Need[] {
  const { path: file, before, added } = change;
  const source = readSource({ path: file, text: added.replaceAll('\r\n', '\n').normalize() });
  const names = [...new Set(namesDefined(source))].filter((name) => used.has(name) && !STOCK_NAMES.has(name));
  const strings = stringsIn(source)
    .slice(0, MOST_CANDIDATES)
    .flatMap((own) => {
      // One word of a long message is in the tests by chance as often as not.
      const quoted = asked.filter((text) => text === own || (/\S \S/.test(text) && holds(own, text)));
      if (quoted.length > 0) return quoted;
      return /\S\s\S|^-/.test(own) && asked.some((text) => holds(text, own)) ? [own] : [];
    });
  return [
    ...(before === null && loads(testText, file) ? [{ kind: 'file' as const, text: file, file }] : []),
    ...names
      .filter((name) => name.length > 2 && !/^__\w+__$/.test(name))
      .map((text) => ({ kind: 'name' as const, text, file, signature: signatureOf(text, source) })),
    ...strings.filter((text) => !names.includes(text)).map((text) => ({ kind: 'string' as const, text, file })),
  ];
}

/** Is shown the prompt and each file of the starting repo, and strikes off what they tell the agent. */
export class InterfaceSearch {
  needs: Need[];

  constructor(changes: readonly Change[], hiddenFiles: readonly TextFile[]) {
    const sources = hiddenFiles.filter((file) => isCode(file.path)).map(readSource);
    const data = hiddenFiles.filter((file) => !isCode(file.path));
    const used = new Set(sources.flatMap((source) => [...namesUsed(source)]));
    const asked = [
      ...sources.map(withoutOwnErrors).flatMap(stringsIn),
      ...data.flatMap(({ text }) => text.split('\n')).filter(isText),
    ];
    const testText = sources.map(({ bare }) => bare).join('\n');
    const all = changes
      .filter(({ path: file }) => !isProse(file))
      .flatMap((change) => needsFrom(change, used, asked.slice(0, 20_000), testText));
    this.needs = [...new Map(all.toReversed().map((need) => [need.text, need])).values()]
      .reverse()
      .slice(0, MOST_CANDIDATES);
  }

  see(text: string, squashed: string): void {
    this.needs = this.needs.filter((need) => {
      if (need.kind !== 'file')
        return /\s/.test(need.text) ? !squashed.includes(squash(need.text)) : !holds(text, need.text);
      return !namesOfModule(need.text).some((form) => holds(text, form));
    });
  }
}

function inlineCode(text: string): string {
  const ticks = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : ticks + text + ticks;
}

export const describeNeed = ({ kind, text }: Need): string =>
  kind === 'string' ? JSON.stringify(clip(text, 80)) : text;

/** Markdown for the end of a prompt. */
export function interfaceSection(needs: readonly Need[]): string {
  const line = ({ kind, text, file, signature, callbacks = [] }: Need): string =>
    kind === 'file'
      ? `- The file ${inlineCode(text)}`
      : `- ${kind === 'string' ? 'The text ' : ''}${inlineCode(signature ?? text)}, in ${inlineCode(file)}` +
        (callbacks.length > 0 ? `. It calls ${callbacks.map(inlineCode).join(' and ')}` : '');
  return `## Interface\n\nUse these names and texts exactly:\n\n${[...new Set(needs.map(line))].join('\n')}\n`;
}
