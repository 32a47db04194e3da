// Loaded before an agent that runs its commands in pseudo-terminals. Node takes a terminal's hang-up for the end of its
// data, so it drops what a command printed last if the reader was slow: https://github.com/libuv/libuv/issues/4992
import { readSync } from 'node:fs';
import { Readable } from 'node:stream';
import { ReadStream } from 'node:tty';

const PIECE_BYTES = 4096;

type Terminal = ReadStream & { _handle?: { fd: number } | null };

function readPiece(fd: number): Buffer {
  const piece = Buffer.alloc(PIECE_BYTES);
  try {
    return piece.subarray(0, readSync(fd, piece));
  } catch {
    // Linux ends a terminal's data with EIO.
    return Buffer.alloc(0);
  }
}

ReadStream.prototype.push = function (this: Terminal, chunk: unknown, encoding?: BufferEncoding): boolean {
  const push = Readable.prototype.push.bind(this);
  const isEnding = chunk === null;
  while (isEnding && this._handle) {
    const piece = readPiece(this._handle.fd);
    if (piece.length === 0) break;
    push(piece);
  }
  return push(chunk, encoding);
};
