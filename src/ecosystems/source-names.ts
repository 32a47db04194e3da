// A rough reading of the names that source code uses and defines, in any common language.
import path from 'node:path';
import { escapeRegExp } from '../common/text.js';
import { KEYWORDS, type Source, wordsOf } from './source-text.js';

/** Tests and fixes both use these, and neither defines them. */
export const STOCK_NAMES: ReadonlySet<string> = new Set([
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
export function namesUsed({ code, strings }: Source): Set<string> {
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
export function namesDefined({ code }: Source): string[] {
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

export function signatureOf(name: string, { bare }: Source): string | undefined {
  const start = String.raw`(?:\b(?:function|def|fn|func) +|\b(?:const|let) +)${escapeRegExp(name)}`;
  const [, parameters] = new RegExp(String.raw`${start}(?: = (?:async )?)?(\([^()]{0,200}\))`).exec(bare) ?? [];
  return parameters && name + parameters.replace(/\s+/g, ' ');
}

/** What stands before a string that is a test's title or a module's name. */
export const NOT_DATA = /\b(?:(?:test|it|describe|suite)(?:\.\w+)?|require|import|Run)\s*\(\s*$|\b(?:from|import)\s*$/;
export const IMPORT = /^\s*(import\b|from \S+ import\b|use |#include|package )|\brequire\(/;

/** An error that a test throws is its own, whatever it says. */
export const withoutOwnErrors = (source: Source): Source => ({
  ...source,
  strings: source.strings.filter(({ before }) => !/\b(raise|throw new) \w+\(f?$/.test(before)),
});

/** Code that needs such a file may name only its folder. */
export const FOLDER_MODULE = /\/(index|__init__|mod)\.\w+$/;

/** Whether `code` seems to import `file`. */
export function loads(code: string, file: string): boolean {
  const stem = escapeRegExp(path.posix.parse(file.replace(FOLDER_MODULE, '')).name);
  return new RegExp(String.raw`(?:\b(?:import|from|require|use)\b.*[\s./:'"]|/)${stem}(?![\w-])`).test(code);
}

/** The ways in which a text may name the module in `file`. */
export function namesOfModule(file: string): string[] {
  const module = file
    .replace(/(\/(index|__init__|mod))?\.\w+$/, '')
    .split('/')
    .slice(-2);
  return [path.posix.basename(file), module.join('/'), module.join('.')].filter(
    (form) => !FOLDER_MODULE.test(`/${form}`),
  );
}
