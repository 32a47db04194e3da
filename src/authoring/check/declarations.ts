// What a parser can tell of the names that hidden tests seem to need.
import { escapeRegExp } from '../../common/text.js';
import { readSource, wordsOf } from '../../ecosystems/source-text.js';
import { type Outline, outlineOf } from '../syntax/outline.js';
import { encloses, textAt } from '../syntax/splices.js';
import type { Need } from './interface.js';
import type { TextFile } from './source-text.js';

/** No test can see a variable that lives inside a function, though it may have a word of the same spelling. */
function isOnlyLocal({ path, text, names, functions }: Outline, name: string): boolean {
  const uses = names.filter(
    (use) =>
      use.name === name &&
      !use.isKey &&
      text[use.start - 1] !== '.' &&
      functions.some(({ body }) => encloses(body, use)),
  );
  const all = wordsOf(readSource({ path, text }).bare).filter((word) => word === name);
  return uses.some(({ isLocal }) => isLocal) && uses.length >= all.length;
}

/** The whole signature of the function that has this name, or else this parameter. */
function withSignature({ text, functions }: Outline, need: Need): Need {
  const owner =
    functions.find(({ name }) => name === need.text) ??
    functions.find(({ signature }) => wordsOf(signature).includes(need.text));
  if (owner === undefined) return need;
  const signature = owner.signature
    .slice(owner.signature.search(new RegExp(`(?<![\\w$])${escapeRegExp(owner.name)}(?![\\w$])`)))
    .replace(/ = (async )?(function ?)?(?=\()| =>$/g, '')
    .replace(/\( /g, '(')
    .replace(/,? \)/g, ')');
  const parameters = signature.match(/(?<=[(,{] ?)\w+/g) ?? [];
  const callbacks = parameters.flatMap(
    (name) => new RegExp(`(?<![\\w.$])${name}\\([^()\\n]{0,100}\\)`).exec(textAt(text, owner.body))?.[0] ?? [],
  );
  return { ...need, signature, ...(callbacks.length > 0 && { callbacks }) };
}

/** `fixedFiles` are as the reference fix leaves them. */
export async function asDeclared(needs: readonly Need[], fixedFiles: readonly TextFile[]): Promise<Need[]> {
  const outlines = new Map<string, Outline | null>();
  for (const { path, text } of fixedFiles)
    if (needs.some(({ kind, file }) => kind === 'name' && file === path))
      outlines.set(path, await outlineOf(path, text));
  return needs.flatMap((need) => {
    const outline = need.kind === 'name' ? outlines.get(need.file) : null;
    if (!outline) return need;
    return isOnlyLocal(outline, need.text) ? [] : withSignature(outline, need);
  });
}
