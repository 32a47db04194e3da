// Reads the archives that the host sends, which git or tar-fs wrote. A stream for each entry, as the tar libraries give,
// costs more than writing a small file does, and every sandbox would pay to load them.

export interface TarEntry {
  path: string;
  type: 'file' | 'folder' | 'link';
  mode: number;
  size: number;
  target: string;
}

/** Takes a file's content piece by piece. It is called at least once. */
export type ContentSink = (piece: Buffer, isLast: boolean) => void;

const BLOCK = 512;
const TYPES: Record<string, TarEntry['type']> = { '0': 'file', '2': 'link', '5': 'folder' };
const [EXTENDED_HEADER, GLOBAL_HEADER] = ['x', 'g'];
const ignore: ContentSink = () => undefined;

function textAt(header: Buffer, start: number, length: number): string {
  const end = header.indexOf(0, start);
  return header.toString('utf8', start, end === -1 ? start + length : Math.min(end, start + length));
}

/** Each record is "<its length in bytes> <key>=<value>\n". */
function parseExtendedHeader(records: Buffer): Map<string, string> {
  const fields = new Map<string, string>();
  for (let at = 0; at < records.length;) {
    const [space, equals] = [records.indexOf(' ', at), records.indexOf('=', at)];
    const end = at + Number(records.toString('latin1', at, space));
    if (!(at < space && space < equals && equals < end)) throw new Error('an archive has a damaged header');
    fields.set(records.toString('utf8', space + 1, equals), records.toString('utf8', equals + 1, end - 1));
    at = end;
  }
  return fields;
}

/** Calls `visit` for each entry, in order. What it returns for a file gets that file's content. */
export async function readTar(
  chunks: AsyncIterable<Buffer>,
  visit: (entry: TarEntry) => ContentSink | undefined,
): Promise<void> {
  let extended: Map<string, string> | null = null;

  const begin = (header: Buffer): { size: number; sink: ContentSink } => {
    const [flag, fields] = [textAt(header, 156, 1), extended];
    const size = Number(fields?.get('size') ?? parseInt(textAt(header, 124, 12), 8));
    extended = null;
    if (flag === GLOBAL_HEADER) return { size, sink: ignore };
    if (flag === EXTENDED_HEADER) {
      const pieces: Buffer[] = [];
      const sink: ContentSink = (piece, isLast) => {
        pieces.push(piece);
        if (isLast) extended = parseExtendedHeader(Buffer.concat(pieces));
      };
      return { size, sink };
    }
    const type = TYPES[flag];
    if (type === undefined || !(size >= 0)) throw new Error('an archive has a damaged header');
    const [prefix, name] = [textAt(header, 345, 155), textAt(header, 0, 100)];
    const path = fields?.get('path') ?? (prefix === '' ? name : `${prefix}/${name}`);
    const target = type === 'link' ? (fields?.get('linkpath') ?? textAt(header, 157, 100)) : '';
    return { size, sink: visit({ path, type, mode: parseInt(textAt(header, 100, 8), 8), size, target }) ?? ignore };
  };

  let held: Buffer = Buffer.alloc(0);
  let [sink, bytesLeft, padding, hasEnded] = [ignore, 0, 0, false];
  for await (const chunk of chunks) {
    const data = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
    let at = 0;
    while (!hasEnded && data.length - at >= (bytesLeft > 0 ? 1 : padding + BLOCK)) {
      if (bytesLeft === 0) {
        const header = data.subarray(at + padding, (at += padding + BLOCK));
        hasEnded = header[0] === 0 && header.every((byte) => byte === 0);
        if (hasEnded) break;
        ({ sink, size: bytesLeft } = begin(header));
        padding = (BLOCK - (bytesLeft % BLOCK)) % BLOCK;
      }
      const piece = data.subarray(at, at + bytesLeft);
      at += piece.length;
      bytesLeft -= piece.length;
      sink(piece, bytesLeft === 0);
    }
    held = data.subarray(hasEnded ? data.length : at);
  }
  if (!hasEnded) throw new Error('an archive is cut short');
}
