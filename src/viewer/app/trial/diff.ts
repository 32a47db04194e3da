// One file's part of a git patch, as rows to draw.
import parseDiff from 'parse-diff';
import { visible } from '../../../common/visible.js';
import { type Token, highlight } from './highlight.js';

export interface DiffRow {
  type: 'hunk' | 'normal' | 'add' | 'del';
  before?: number;
  after?: number;
  tokens: Token[];
}

export interface FileDiff {
  name: string;
  /** What the lines do not show, such as a new mode. */
  notes: string[];
  added: number;
  removed: number;
  lines: number;
  /** The first `most` of them. Colouring takes time, so it waits until they are wanted. */
  rows: (most: number) => DiffRow[];
}

/** git puts an unusual name in quotes, with its bytes in octal. An escape such as that of a tab stays as it is. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = (run: string): string =>
    new TextDecoder().decode(Uint8Array.from(run.split('\\').slice(1), (octal) => parseInt(octal, 8)));
  const plain = name
    .slice(1, -1)
    .replace(/((?:\\[0-7]{3})+)|\\(.)/g, (whole, run?: string, sign: string = '') =>
      run ? bytes(run) : /\w/.test(sign) ? whole : sign,
    );
  return visible(plain);
}

function nameOf(head: string): string {
  const renamed = /^(?:rename|copy) to (.+)$/m.exec(head)?.[1];
  if (renamed) return unquote(renamed);
  // Otherwise both names are the same, so each is half of the line, whatever spaces it holds.
  const both = (head.split('\n', 1)[0] ?? '').replace(/^diff --git /, '');
  return unquote(both.slice(Math.ceil(both.length / 2))).replace(/^b\//, '');
}

function notesOf(head: string): string[] {
  const [from, mode] = [/^(?:rename|copy) from (.+)$/m.exec(head)?.[1], /^new mode (\d+)$/m.exec(head)?.[1]];
  return [
    /^new file/m.test(head) && 'new',
    /^deleted file/m.test(head) && 'deleted',
    / 120000$/m.test(head) && 'symbolic link',
    /^new file mode 100755$/m.test(head) && 'executable',
    /^(GIT binary patch|Binary files)/m.test(head) && 'binary',
    from !== undefined && `from ${unquote(from)}`,
    mode !== undefined && `mode ${mode}`,
  ].filter((note) => note !== false);
}

function rowsOf(chunk: parseDiff.Chunk, name: string, most: number): DiffRow[] {
  const changes = chunk.changes.slice(0, most);
  const isNote = ({ content }: parseDiff.Change): boolean => content.startsWith('\\');
  const side = (without: string): Token[][] =>
    highlight(
      changes
        .filter((one) => one.type !== without && !isNote(one))
        .map(({ content }) => content.slice(1).replaceAll('\r', '␍')),
      name,
    );
  const [before, after] = [side('add').values(), side('del').values()];
  const rows = changes.map((change): DiffRow => {
    if (isNote(change)) return { type: 'hunk', tokens: [{ text: change.content }] };
    if (change.type === 'add') return { type: 'add', after: change.ln, tokens: after.next().value ?? [] };
    const tokens = before.next().value ?? [];
    if (change.type === 'del') return { type: 'del', before: change.ln, tokens };
    return { type: 'normal', before: change.ln1, after: change.ln2, tokens: after.next().value ?? [] };
  });
  return [{ type: 'hunk', tokens: [{ text: chunk.content }] }, ...rows];
}

export function readDiff(section: string): FileDiff {
  const head = section.split('\n@@', 1)[0] ?? '';
  const name = nameOf(head);
  // The parser gets a plain head, since it stumbles over unusual names.
  const files = parseDiff(`--- a/file\n+++ b/file${section.slice(head.length)}`);
  const chunks = files.flatMap((file) => file.chunks);
  const changes = chunks.flatMap((chunk) => chunk.changes).filter(({ content }) => !content.startsWith('\\'));
  return {
    name,
    notes: notesOf(head),
    lines: chunks.reduce((total, chunk) => total + chunk.changes.length + 1, 0),
    added: changes.filter(({ type }) => type === 'add').length,
    removed: changes.filter(({ type }) => type === 'del').length,
    rows: (most) => {
      const rows: DiffRow[] = [];
      for (const chunk of chunks) if (rows.length < most) rows.push(...rowsOf(chunk, name, most - rows.length));
      return rows;
    },
  };
}
