import { TextDecoder } from 'node:util';

/**
 * The decoder for a file that starts with these bytes. As YAML 1.2 lays down, UTF-16 shows by its mark, or else by the
 * zero byte beside its first letter. With `fatal`, it throws for bytes that are no text.
 */
export function decoderFor([first, second]: Buffer, options?: { fatal: boolean }): TextDecoder {
  const isLittleEndian = (first === 0xff && second === 0xfe) || second === 0;
  const isBigEndian = (first === 0xfe && second === 0xff) || first === 0;
  return new TextDecoder(isLittleEndian ? 'utf-16le' : isBigEndian ? 'utf-16be' : 'utf-8', options);
}
