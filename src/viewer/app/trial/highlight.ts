// Syntax colours as data, so that no text of a patch is ever parsed as markup.
import { decodeEntities } from '../../../common/xml.js';
import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import c from 'highlight.js/lib/languages/c';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import javascript from 'highlight.js/lib/languages/javascript';
import json from 'highlight.js/lib/languages/json';
import kotlin from 'highlight.js/lib/languages/kotlin';
import markdown from 'highlight.js/lib/languages/markdown';
import php from 'highlight.js/lib/languages/php';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';

// Each grammar brings its file extensions as aliases.
const LANGUAGES = {
  bash,
  c,
  cpp,
  csharp,
  css,
  go,
  ini,
  java,
  javascript,
  json,
  kotlin,
  markdown,
  php,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
};

/** The grammars are built only once a patch is shown. */
function knows(language: string): boolean {
  if (hljs.listLanguages().length === 0)
    for (const [name, grammar] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, grammar);
  return hljs.getLanguage(language) !== undefined;
}

/** Some grammars are slow on long or minified text. */
const [MOST_CHARS, LONGEST_LINE] = [60_000, 1000];

export interface Token {
  text: string;
  kind?: string;
}

/** The tokens of each line. The lines are read as one text, since a string or a comment may span several. */
export function highlight(lines: readonly string[], file: string): Token[][] {
  const [language, code] = [/\.(\w+)$/.exec(file)?.[1] ?? '', lines.join('\n')];
  const isTooLong = code.length > MOST_CHARS || lines.some(({ length }) => length > LONGEST_LINE);
  if (isTooLong || !knows(language)) return lines.map((text) => [{ text }]);
  const tokens: Token[][] = [[]];
  const kinds: string[] = [];
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  for (const [piece, kind] of value.matchAll(/<span class="([^"]*)">|<\/span>|\n|[^<\n]+/g)) {
    if (kind !== undefined) kinds.push(kind);
    else if (piece === '</span>') kinds.pop();
    else if (piece === '\n') tokens.push([]);
    else tokens.at(-1)?.push({ text: decodeEntities(piece), kind: kinds.at(-1) });
  }
  return tokens;
}
