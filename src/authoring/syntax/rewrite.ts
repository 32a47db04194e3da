// Takes tests or code out of a file, and leaves no sign of where they were.
import { type Outline, type SourceFunction, type TestCode, outlineOf } from './outline.js';
import { type Span, type Splice, encloses, spliced, without } from './splices.js';

const namesInUse = ({ names, imports }: Outline): Set<string> =>
  new Set(names.filter((use) => !imports.some(({ span }) => encloses(span, use))).map(({ name }) => name));

/** `text` is an edit of `original`. Removes the imports that only the removed code used. */
async function withoutIdleImports(original: Outline, text: string): Promise<string> {
  const edited = (await outlineOf(original.path, text)) ?? original;
  const [before, after] = [namesInUse(original), namesInUse(edited)];
  const idle = edited.imports.filter(({ name }) => before.has(name) && !after.has(name));
  const spans = idle.map(({ span, statement }) =>
    edited.imports.every((other) => other.statement.start !== statement.start || idle.includes(other))
      ? statement
      : span,
  );
  return without(text, distinct(spans));
}

/** Drops the spans that lie inside another, and repeats. */
const distinct = (spans: readonly Span[]): Span[] =>
  spans.filter(
    (span, at) => !spans.some((other, before) => encloses(other, span) && (before < at || !encloses(span, other))),
  );

/** What goes with `test` when all of `gone` go: the outermost group that would have no test left, or else itself. */
export function extentOf({ tests, text, grammar }: Outline, test: TestCode, gone: readonly TestCode[]): Span {
  const isEmptied = (group: Span): boolean =>
    tests.every((other) => gone.includes(other) || !encloses(group, other.own));
  const file = grammar.needsTests ? [{ start: 0, end: text.length }] : [];
  return [...file, ...test.groups].find(isEmptied) ?? test.span;
}

/** Null if the file has to go too. */
export async function withoutTests(outline: Outline, gone: readonly TestCode[]): Promise<string | null> {
  const text = without(outline.text, distinct(gone.map((test) => extentOf(outline, test, gone))));
  return text === '' ? null : withoutIdleImports(outline, text);
}

/** Whether a fault takes away the last use of a name, which a linter or a compiler would point at. */
export function leavesIdleName({ names, text }: Outline, { span, body }: SourceFunction, fault: Splice): boolean {
  const lost = names.filter((use) => encloses(fault, use) && !fault.text.includes(use.name));
  return lost.some(({ name }) => {
    const left = names.filter((use) => use.name === name && !encloses(fault, use));
    const own = left.filter((use) => encloses(span, use));
    const isDeclaration = (use: (typeof own)[number]): boolean =>
      use.isLocal || (use.end < body.start && /[(,]\s*(\S+ )?$/.test(text.slice(span.start, use.start)));
    return left.length === 1 || (own.length > 0 && own.every(isDeclaration));
  });
}

export const withStub = (outline: Outline, { body }: SourceFunction): Promise<string> =>
  withoutIdleImports(outline, spliced(outline.text, [{ ...body, text: outline.grammar.stub }]));
