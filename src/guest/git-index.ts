const HEADER_BYTES = 12;
const FLAGS_AT = 60;
const HAS_MORE_FLAGS = 0x4000;

/** The paths in a git index of version 2 or 3. Anything else gives none, or some that do not exist. */
export function pathsInIndex(index: Buffer): string[] {
  const isReadable =
    index.length >= HEADER_BYTES && index.toString('latin1', 0, 4) === 'DIRC' && index.readUInt32BE(4) <= 3;
  const paths: string[] = [];
  for (let at = HEADER_BYTES; isReadable && paths.length < index.readUInt32BE(8) && at + FLAGS_AT + 2 < index.length;) {
    const start = at + FLAGS_AT + (index.readUInt16BE(at + FLAGS_AT) & HAS_MORE_FLAGS ? 4 : 2);
    const end = index.indexOf(0, start);
    if (end === -1) break;
    paths.push(index.toString('utf8', start, end));
    // Each entry is padded with zeros to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
  return paths;
}
