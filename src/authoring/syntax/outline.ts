// A source file's functions, tests and imports, as plain data.
import type { Node, QueryMatch } from 'web-tree-sitter';
import type { Grammar } from '../../ecosystems/grammar.js';
import { wordsOf } from '../../ecosystems/source-text.js';
import { grammarOf, withTree } from './parse.js';
import { type Span, type Splice, encloses, overlaps, removal, textAt } from './splices.js';

/** A function that lies in no other function. */
export interface SourceFunction {
  file: string;
  name: string;
  /** With its class or its owner. */
  fullName: string;
  signature: string;
  /** With the comments and marks above it. */
  span: Span;
  /** Its statements, less the one that documents it. */
  body: Span;
  isDocumented: boolean;
}

/** A piece of code that declares one test, or a table of them. */
export interface TestCode {
  file: string;
  /** The fixed parts of its tests' names, outermost first. */
  titles: string[];
  /** Its own name, if that is fixed. */
  name: Span | null;
  /** What goes when it is taken out: with its marks, or with the loop that it lies in. */
  span: Span;
  /** Just the function or the call. */
  own: Span;
  /** Where its first statement starts. Null if it has only an expression. */
  opening: number | null;
  /** The groups around it, outermost first. */
  groups: Span[];
}

export interface Outline {
  path: string;
  text: string;
  grammar: Grammar;
  functions: SourceFunction[];
  tests: TestCode[];
  /** What is declared beside the tests, such as their fixtures and tables. `scope` is null for all of the file. */
  helpers: (Span & { name: string; scope: Span | null })[];
  /** The lists of statements inside `functions`. */
  blocks: Span[];
  /** Plausible slips, each a way to break the code. */
  faults: Splice[];
  imports: { name: string; span: Span; statement: Span }[];
  /** Every use or declaration of a variable, a type or a module. */
  names: (Span & { name: string; isLocal: boolean; isKey: boolean })[];
  /** Includes a test's docstring. Leaves out its expected output, and the docstrings inside it, which may be its input. */
  comments: Span[];
  /** The first place where code may be inserted, after any preamble such as a package clause. */
  top: number;
}

type Captures = Partial<Record<string, Node>>;

const spanOf = (node: Node): Span => ({ start: node.startIndex, end: node.endIndex });
const isComment = (node: Node): boolean => node.type.includes('comment');
const isMark = (node: Node): boolean => isComment(node) || /attribute_item|decorator/.test(node.type);
const isName = (type: string): boolean => /^(type_|package_|shorthand_property_)?identifier$/.test(type);

/** Every parser calls the part that names a declaration `name`, but in an assignment. */
function nameDeclaredBy(node: Node): string | undefined {
  const own = node.childForFieldName('name') ?? node.childForFieldName('left');
  if (own) return own.text;
  const inner = ['definition', 'declaration', 'declarator'].map((field) => node.childForFieldName(field)).find(Boolean);
  const next = inner ?? node.firstNamedChild;
  return next && !isMark(node) ? nameDeclaredBy(next) : undefined;
}

/** With what wraps it, and with the comments and marks right above it. */
function wholeSpan(node: Node, { wrappers }: Grammar): Span {
  let outer = node;
  while (outer.parent && wrappers.includes(outer.parent.type)) outer = outer.parent;
  let first = outer;
  for (let above; (above = first.previousNamedSibling) && isMark(above); first = above) {
    const isTrailing = above.previousSibling?.endPosition.row === above.startPosition.row;
    if (
      first.startPosition.row - above.endPosition.row > 1 ||
      (isTrailing && isComment(above) && !above.previousSibling?.type.includes('comment'))
    )
      break;
  }
  return { start: first.startIndex, end: outer.endIndex };
}

function faultsIn(text: string, all: readonly Captures[], { swaps }: Grammar): Splice[] {
  return all.flatMap(({ swap, number, removable, outer, inner }): Splice[] => {
    if (outer && inner) return [{ ...spanOf(outer), text: inner.text }];
    if (number && /^\d{1,4}$/.test(number.text))
      return [{ ...spanOf(number), text: String(number.text === '1' ? 0 : Number(number.text) + 1) }];
    if (swap) {
      const others = swaps.flatMap(([a, b]) => (a === swap.text ? b : b === swap.text ? a : []));
      return others.map((other) => ({ ...spanOf(swap), text: other }));
    }
    if (!removable) return [];
    // An empty block, or a comment on code that is not there, would show the place.
    const isAlone = removable.parent?.namedChildren.filter((child) => !isComment(child)).length === 1;
    const hasComment = [removable.previousNamedSibling, removable.nextNamedSibling].some(
      (beside, at) =>
        beside && isComment(beside) && (at === 0 || beside.startPosition.row === removable.endPosition.row),
    );
    const isBranch = /else|if_statement/.test(removable.parent?.type ?? '');
    return isAlone || hasComment || isBranch ? [] : [removal(text, spanOf(removable))];
  });
}

/** One for each node, with all that any match captures of it. */
function declared(all: readonly Captures[], kind: string): (Captures & { node: Node })[] {
  const byNode = new Map<number, Captures & { node: Node }>();
  for (const captures of all) {
    const node = captures[kind];
    if (node) byNode.set(node.id, { ...byNode.get(node.id), ...captures, node });
  }
  return [...byNode.values()].sort((a, b) => a.node.startIndex - b.node.startIndex);
}

const isInside = (node: Node, outer: Node): boolean => node.id !== outer.id && encloses(spanOf(outer), spanOf(node));
const outermost = <T extends { node: Node }>(sorted: readonly T[]): T[] =>
  sorted.reduce<T[]>((kept, one) => {
    const last = kept.at(-1);
    return last && isInside(one.node, last.node) ? kept : [...kept, one];
  }, []);

function read(file: string, text: string, grammar: Grammar, root: Node, matches: readonly QueryMatch[]): Outline {
  const all = matches.map(({ captures }): Captures => Object.fromEntries(captures.map((one) => [one.name, one.node])));
  const nodes = (kind: string): Node[] => all.flatMap((captures) => captures[kind] ?? []);
  const idsOf = (kind: string): Set<number> => new Set(nodes(kind).map(({ id }) => id));
  const [docs, never, locals, blockIds] = [idsOf('doc'), idsOf('never'), idsOf('local'), idsOf('block')];
  const statementsOf = (block: Node | undefined): Span | null => {
    const statements = block && blockIds.has(block.id) ? block.namedChildren.filter(({ id }) => !docs.has(id)) : [];
    const [first, last] = [statements[0], statements.at(-1)];
    return first && last && !statements.every(isComment) ? { start: first.startIndex, end: last.endIndex } : null;
  };
  const isTestCode = ({ node, body }: Captures & { node: Node }): boolean =>
    grammar.testHead?.test(text.slice(wholeSpan(node, grammar).start, body?.startIndex)) ?? false;
  const groups = declared(all, 'group');
  const groupsAround = (node: Node): typeof groups => groups.filter((group) => isInside(node, group.node));
  // A title with a placeholder, or with an escape in it, is not what a report shows.
  const fixed = (name: Node | undefined): Node[] =>
    name && !/[%$]/.test(name.text) && (name.type !== 'string_fragment' || name.parent?.namedChildCount === 1)
      ? [name]
      : [];

  const callables = outermost(declared(all, 'function'));
  const tests = outermost([...callables.filter(isTestCode), ...declared(all, 'test')]).map(({ node, name, body }) => {
    const around = groupsAround(node);
    const home = around.at(-1)?.body ?? root;
    let statement = node;
    while (statement.parent && statement.parent.id !== home.id && node.id !== home.id) statement = statement.parent;
    const [title] = fixed(name);
    return {
      file,
      titles: [...around.flatMap((group) => fixed(group.name)), ...fixed(name)].map((part) => part.text),
      name: title ? spanOf(title) : null,
      span: wholeSpan(statement, grammar),
      own: spanOf(node),
      opening: statementsOf(body)?.start ?? null,
      groups: around.map((group) => wholeSpan(group.node, grammar)),
    };
  });
  const functions = callables.flatMap((one): SourceFunction[] => {
    const { node, name, owner, body: block } = one;
    const [around, body, span] = [groupsAround(node), statementsOf(block), wholeSpan(node, grammar)];
    if (!name || !block || !body || never.has(node.id) || node.hasError || [one, ...around].some(isTestCode)) return [];
    const parts = [...around.map((group) => group.name), owner, name].flatMap(
      (part) => part?.text.match(/[\p{L}_$#][\p{L}\p{N}_$]*/u) ?? [],
    );
    const above = text.slice(span.start, node.startIndex);
    return [
      {
        file,
        name: name.text,
        fullName: parts.join('.'),
        signature: text
          .slice(node.startIndex, block.startIndex)
          .replace(/\s*[:{]?\s*$/, '')
          .replace(/\s+/g, ' '),
        span,
        body,
        isDocumented: docs.has(block.firstNamedChild?.id ?? -1) || /^\s*\/[/*][^]*\w \w+ \w/.test(above),
      },
    ];
  });
  const inFunction = (span: Span): boolean => functions.some(({ body }) => overlaps(body, span));
  const homes = [
    root,
    ...groups.flatMap(({ node, body }) => (body && tests.some(({ own }) => encloses(spanOf(node), own)) ? body : [])),
  ];
  const imports = idsOf('statement');
  const comments = root.descendantsOfType(
    root.tree.language.types.filter((type) => /^(line_|block_)?comment$/.test(type)),
  );
  const outputs = comments.filter((comment) => grammar.expectedOutput?.test(comment.text));
  const isExpectedOutput = ({ parent, startIndex }: Node): boolean =>
    outputs.some((first) => first.parent?.id === parent?.id && first.startIndex <= startIndex);
  return {
    path: file,
    text,
    grammar,
    functions,
    tests,
    helpers: homes
      .flatMap((home) => home.namedChildren)
      .filter((node) => !imports.has(node.id) && !tests.some(({ span }) => overlaps(span, spanOf(node))))
      .flatMap((node) => {
        const name = nameDeclaredBy(node);
        return name === undefined
          ? []
          : { ...spanOf(node), name, scope: node.parent?.parent ? spanOf(node.parent) : null };
      }),
    blocks: nodes('block')
      .flatMap((block) => (never.has(block.id) ? [] : (statementsOf(block) ?? [])))
      .filter((span) => functions.some(({ body }) => encloses(body, span))),
    faults: faultsIn(text, all, grammar).filter((fault) => inFunction(fault) && fault.text !== textAt(text, fault)),
    imports: all.flatMap(({ import: node, name, statement }) => {
      // A module's path stands for its last part that is no version.
      const word = wordsOf(name?.text ?? '').findLast((part) => !/^v\d+$/.test(part));
      return node && statement && word ? { name: word, span: spanOf(node), statement: spanOf(statement) } : [];
    }),
    names: root.descendantsOfType(root.tree.language.types.filter(isName)).map((node) => ({
      ...spanOf(node),
      name: node.text,
      isLocal: locals.has(node.id),
      isKey: node.type.includes('property'),
    })),
    comments: [
      ...comments.filter((comment) => !isExpectedOutput(comment)),
      ...callables.filter(isTestCode).flatMap(({ body }) => body?.namedChildren.filter(({ id }) => docs.has(id)) ?? []),
    ].map(spanOf),
    top: Math.max(0, ...nodes('preamble').map(({ endIndex }) => endIndex)),
  };
}

/** Null for a language with no grammar. */
export async function outlineOf(file: string, text: string): Promise<Outline | null> {
  const grammar = grammarOf(file);
  return grammar ? withTree(grammar, file, text, (root, matches) => read(file, text, grammar, root, matches)) : null;
}
