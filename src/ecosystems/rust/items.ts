// Rust keeps unit tests inside the files that they test. This finds them, at the top level of a file.

interface Item {
  start: number;
  end: number;
}

/** The start of a comment, a string or a character; or a bracket, or the end of a statement. A lifetime is none of them. */
const TOKEN = /\/\/.*|\/\*|(?<!\w)[bc]?r(#*)"|"|'(?:\\.[^'\n]{0,8}|[^'\\\n\x80-\xff]|[\x80-\xff]{2,4})'|[{}[\]();]/g;
const TEST_ATTRIBUTE = /^#\s*\[\s*(?:cfg\s*\(\s*(?:all\s*\(\s*)?test\b|(?:\w+::)*(?:test|rstest)\b)/;
/** These may hold braces, and still end only at a semicolon. */
const ENDS_AT_SEMICOLON = /^(?:pub\s*(?:\([^)]*\)\s*)?)?(?:use|static|type|const(?!\s+(?:unsafe\s+|async\s+)*fn\b))\b/;

function endOfComment(source: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0;) {
    const mark = marks.exec(source);
    if (mark === null) return source.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}

function endOfString(source: string, from: number, hashes: string | undefined): number {
  if (hashes !== undefined) {
    const close = source.indexOf(`"${hashes}`, from);
    return close === -1 ? source.length : close + 1 + hashes.length;
  }
  let at = from;
  while (at < source.length && source[at] !== '"') at += source[at] === '\\' ? 2 : 1;
  return at + 1;
}

/** The items marked `#[test]` or `#[cfg(test)]`, each with the comments above it. `source` is read as latin1. */
export function findTestItems(source: string): Item[] {
  const items: Item[] = [];
  const tokens = new RegExp(TOKEN);
  // `code` is the item so far, without its comments and attributes, or what lies inside its brackets.
  let [start, read, depth, code, attribute, isTest] = [0, 0, 0, '', '', false];
  const startItem = (): void => {
    [start, code, isTest] = [tokens.lastIndex, '', false];
  };

  for (let match = tokens.exec(source); match !== null; read = tokens.lastIndex, match = tokens.exec(source)) {
    const [token, hashes] = match;
    if (depth === 0) code = (code + source.slice(read, match.index)).trimStart().slice(0, 200);
    if (token === '/*') tokens.lastIndex = endOfComment(source, tokens.lastIndex);
    else if (token.endsWith('"') && !token.startsWith('/'))
      tokens.lastIndex = endOfString(source, tokens.lastIndex, hashes);

    if (/^[{[(]$/.test(token)) {
      if (depth++ === 0 && token === '[' && /^#!?\s*$/.test(code))
        attribute = code + source.slice(match.index, match.index + 100);
    } else if (/^[}\])]$/.test(token)) depth = Math.max(0, depth - 1);
    if (depth > 0) continue;

    if (token === ']' && attribute !== '') {
      isTest ||= TEST_ATTRIBUTE.test(attribute);
      // What speaks of the whole file belongs to no item.
      if (attribute.startsWith('#!')) startItem();
      [code, attribute] = ['', ''];
    } else if (code === '' && /^\/[/*]!/.test(source.slice(match.index, match.index + 3))) startItem();
    else if (token === ';' || (token === '}' && !ENDS_AT_SEMICOLON.test(code))) {
      if (isTest) items.push({ start, end: tokens.lastIndex });
      startItem();
    }
  }
  return items;
}

export const testsIn = (source: string): string =>
  findTestItems(source)
    .map(({ start, end }) => source.slice(start, end))
    .join('');

/** `source` with `tests` in place of its own. */
export function withTests(source: string, tests: string): string {
  const items = findTestItems(source);
  const kept = items.map(({ start }, at) => source.slice(items[at - 1]?.end ?? 0, start)).join('');
  return `${kept}${source.slice(items.at(-1)?.end ?? 0)}\n${tests}\n`;
}
