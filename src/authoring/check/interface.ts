// What the hidden tests need to find by name, and no agent could know to write.
import path from 'node:path';
import { clip, escapeRegExp } from '../../common/text.js';
import { isProse } from '../../ecosystems/file-kinds.js';
import type { Change } from '../../repo/changes.js';
import { isCode } from '../../task/task.js';
import { KEYWORDS, type Source, type TextFile, readSource, squash, wordsOf } from './source-text.js';

const MOST_CANDIDATES = 300;
const LONGEST_STRING = 200;

export interface Need {
  kind: 'file' | 'name' | 'string';
  text: string;
  /** Where the reference fix has it. */
  file: string;
  /** For a function: its name and parameters. */
  signature?: string;
}

/** Tests and fixes both use these, and neither defines them. */
const STOCK_NAMES: ReadonlySet<string> = new Set([
  ...KEYWORDS,
  ...[globalThis, Object, Array, Promise, Math, JSON, Number].flatMap((owner) => Object.getOwnPropertyNames(owner)),
  ...[Object, Array, String, Promise, Map, Set, Error].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype),
  ),
  ...'args cause done next value stack str int float bool list dict len string number error Ok Err Some'.split(' '),
]);

const NAME = String.raw`[\p{L}_$][\p{L}\p{N}_$]*`;
const namesBy = (code: string, ...patterns: string[]): string[] =>
  patterns.flatMap((pattern) =>
    [...code.matchAll(new RegExp(pattern.replaceAll('NAME', NAME), 'gmu'))].flatMap(([, names = '']) => wordsOf(names)),
  );
const DECLARED = String.raw`\b(?:function\*?|class|def|const|let|var|type|interface|enum|struct|trait|fn|func(?: \([^)]*\))?) +(NAME)`;
const KEY = String.raw`[{,(]\s*(NAME)\??:(?![:=])`;
const KEYWORD_ARGUMENT = String.raw`[,(]\s*(NAME)=(?![=>])`;

/** The names that test code takes from elsewhere: imports, members, keys, and all that it uses without defining. */
function namesUsed({ code, strings }: Source): Set<string> {
  const imported = namesBy(
    code,
    String.raw`\bimport (?:type )?(?:NAME, )?[{(]([^})]{0,2000})`,
    String.raw`^\s*from \S+ import (.*)`,
    String.raw`\b(?:const|let|var) \{([^}]{0,2000})\}`,
  );
  const own = new Set(namesBy(code, DECLARED, String.raw`^\s*(NAME) :?= `, String.raw`\b(?:as|import) (NAME)`));
  const free = namesBy(code, String.raw`(?<![\w.$])(NAME)[({]`, String.raw`\b([A-Z]\w+)`).filter(
    (name) => !own.has(name),
  );
  const quotedKeys = strings.map(({ text }) => text).filter((text) => /^\w+$/.test(text));
  return new Set([
    ...imported,
    ...namesBy(code, String.raw`(?:\.|::)(NAME)`, KEY, KEYWORD_ARGUMENT),
    ...free,
    ...quotedKeys,
  ]);
}

/** The names that a fix brings in, as opposed to those of libraries that it calls. */
function namesDefined({ code }: Source): string[] {
  return namesBy(
    code,
    DECLARED,
    KEY,
    String.raw`(?<![\w$])(NAME)(?:: [\w[\]| ]{1,60})? =(?![=>])`,
    String.raw`^\s*(?:(?:pub|public|static|async|get|set|readonly) )*(NAME)(?:\??:|,$|\(.*\{$)`,
    String.raw`\{((?:\s*NAME,)*\s*NAME)\s*[,}]`,
    String.raw`\bdef \w+\(([^)]{0,500})`,
    String.raw`\b(?:options|opts|config|settings|params|props)\??\.(NAME)`,
  );
}

const unescaped = (text: string): string => text.replace(/\\([^\w\s])/g, '$1');
/** The fixed parts of a template, a format string or a pattern. */
const partsOf = (text: string): string[] =>
  text
    .split(/\$?\{[^{}]*\}|%[-\d.]*[a-z]|\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[a-z][+*]?)|\.[*+]\??|^\^|\$$|\n/)
    .map((part) => unescaped(part).trim());
const isText = (text: string): boolean => text.length <= LONGEST_STRING && /\p{L}{2}.|.\p{L}{2}/u.test(text);
const NOT_DATA = /\b(?:(?:test|it|describe|suite)(?:\.\w+)?|require|import|Run)\s*\(\s*$|\b(?:from|import)\s*$/;
const stringsIn = ({ strings }: Source): string[] =>
  [...new Set(strings.filter(({ before }) => !NOT_DATA.test(before)).flatMap(({ text }) => partsOf(text)))].filter(
    isText,
  );

/** An error that a test throws is its own, whatever it says. */
const withoutOwnErrors = (source: Source): Source => ({
  ...source,
  strings: source.strings.filter(({ before }) => !/\b(raise|throw new) \w+\(f?$/.test(before)),
});

/** Whether `part` is in `text`, and not as a piece of a longer word. */
function holds(text: string, part: string): boolean {
  if (!text.includes(part)) return false;
  const before = /^\w/.test(part) ? '(?<![\\w$])' : '';
  const after = /\w$/.test(part) ? '(?![\\w$])' : '';
  return new RegExp(before + escapeRegExp(part) + after).test(text);
}

function signatureOf(name: string, { bare }: Source): string | undefined {
  const start = String.raw`(?:\b(?:function|def|fn|func) +|\b(?:const|let) +)${escapeRegExp(name)}`;
  const [, parameters] = new RegExp(String.raw`${start}(?: = (?:async )?)?(\([^()]{0,200}\))`).exec(bare) ?? [];
  return parameters && name + parameters.replace(/\s+/g, ' ');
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
  const stem = path.posix.parse(file.replace(/\/(index|__init__|mod)\.\w+$/, '')).name;
  const loads = new RegExp(String.raw`(?:\b(?:import|from|require|use)\b.*[\s./:'"]|/)${escapeRegExp(stem)}(?![\w-])`);
  return [
    ...(before === null && loads.test(testText) ? [{ kind: 'file' as const, text: file, file }] : []),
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
      const module = need.text
        .replace(/(\/(index|__init__|mod))?\.\w+$/, '')
        .split('/')
        .slice(-2);
      return ![path.posix.basename(need.text), module.join('/'), module.join('.')]
        .filter((form) => !/^(index|__init__|mod)\./.test(form))
        .some((form) => holds(text, form));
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
  const line = ({ kind, text, file, signature }: Need): string =>
    kind === 'file'
      ? `- The file ${inlineCode(text)}`
      : `- ${kind === 'string' ? 'The text ' : ''}${inlineCode(signature ?? text)}, in ${inlineCode(file)}`;
  return `## Interface\n\nUse these names and texts exactly:\n\n${needs.map(line).join('\n')}\n`;
}
