// A rough reading of source code in any common language. It serves warnings and searches, never a verdict.
import { usesHashComments } from './file-kinds.js';

const QUOTED = String.raw`"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}'`;
const HASH_TOKENS = new RegExp(
  String.raw`(?<comment>(?<![$\w{])#(?!!).*|(?<=^[ \t]{0,80})r?(?:"""[^]*?"""|'''[^]*?'''))|"""[^]*?"""|'''[^]*?'''|${QUOTED}`,
  'gm',
);
const SLASH_TOKENS = new RegExp(
  [
    // A patch may hold only the middle of a block comment.
    String.raw`(?<comment>\/\/.*|\/\*[^]{0,20000}?\*\/|^[ \t]*\*(?:\/| .*)?$)`,
    String.raw`\x60(?:[^\x60\\]|\\[^]){0,5000}\x60|${QUOTED}`,
    String.raw`(?<=[(,=:] ?)\/(?:[^/\\\n]|\\.){1,300}\/`,
  ].join('|'),
  'gm',
);

export interface Source {
  /** With no comments. */
  bare: string;
  /** With no comments, and `""` for each string. */
  code: string;
  comments: string;
  /** What is between the quotes of strings and the slashes of patterns, with the code just before each. */
  strings: { text: string; before: string }[];
}

export function readSource({ path: file, text }: { path: string; text: string }): Source {
  const source: Source = { bare: '', code: '', comments: '', strings: [] };
  let end = 0;
  for (const { 0: token, index, groups } of text.matchAll(usesHashComments(file) ? HASH_TOKENS : SLASH_TOKENS)) {
    const between = text.slice(end, index);
    end = index + token.length;
    const isComment = groups?.comment !== undefined;
    source.bare += between + (isComment ? '' : token);
    source.code += between + (isComment ? '' : '""');
    const quote = /^("""|''')./s.test(token) ? 3 : 1;
    if (isComment) source.comments += `${token}\n`;
    else source.strings.push({ text: token.slice(quote, -quote), before: between.slice(-40) });
  }
  source.bare += text.slice(end);
  source.code += text.slice(end);
  return source;
}

export const wordsOf = (text: string): string[] => text.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? [];

export const KEYWORDS: ReadonlySet<string> = new Set(
  `and as assert async await break case catch class const continue def default defer del do elif else enum err except
  export exports extends false False finally fn for from func function global if impl import in instanceof interface is
  lambda let match module mut new nil None not null of or package pass pub raise require return self static struct super
  switch this throw true True try type typeof undefined use var void while with yield`.split(/\s+/),
);
