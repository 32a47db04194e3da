import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { Node, Parser, Query, QueryMatch } from 'web-tree-sitter';
import { Once } from '../../common/once.js';
import { shipped } from '../../common/package.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import type { Grammar } from '../../ecosystems/grammar.js';

export const grammarOf = (file: string): Grammar | undefined =>
  ECOSYSTEMS.find(({ grammar }) => grammar?.parserOf(file) !== undefined)?.grammar;

let runtime: Promise<typeof import('web-tree-sitter')> | undefined;
const parsers = new Once<{ parser: Parser; query: Query }>();

async function load(name: string, grammar: Grammar): Promise<{ parser: Parser; query: Query }> {
  const { Language, Parser, Query } = await (runtime ??= import('web-tree-sitter').then(async (library) => {
    await library.Parser.init();
    return library;
  }));
  const language = await Language.load(gunzipSync(readFileSync(shipped('dist/parsers', `${name}.wasm.gz`))));
  return { parser: new Parser().setLanguage(language), query: new Query(language, grammar.query) };
}

/** Lends `read` the tree of a file, and the matches of its grammar's query. No node may outlive the call. */
export async function withTree<T>(
  grammar: Grammar,
  file: string,
  text: string,
  read: (root: Node, matches: QueryMatch[]) => T,
): Promise<T> {
  const name = grammar.parserOf(file) ?? '';
  const { parser, query } = await parsers.of(name, () => load(name, grammar));
  const tree = parser.parse(text);
  if (tree === null) throw new Error(`${file} cannot be parsed`);
  try {
    return read(tree.rootNode, query.matches(tree.rootNode));
  } finally {
    tree.delete();
  }
}
