import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants, mkdtempSync, openSync, rmdirSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { emptyFolder } from './files.js';
import { GUEST } from './protocol.js';

export interface Stdio {
  /** The command's stdin, stdout and stderr. Close them once it has started. */
  childEnds: number[];
  stdout: Readable;
  stderr: Readable;
}

/**
 * Real pipes for a command's output, and a file for its input. Node's own "pipes" are sockets, on which
 * `echo >/dev/stderr` and `cat /dev/stdin` fail.
 */
export async function openStdio(input: Buffer): Promise<Stdio> {
  const dir = mkdtempSync(path.join(GUEST.tmp, '.stdio-'));
  try {
    const at = (name: string): string => path.join(dir, name);
    writeFileSync(at('in'), input);
    const [exitCode] = (await once(spawn('mkfifo', [at('out'), at('err')], { stdio: 'ignore' }), 'exit')) as [number];
    if (exitCode !== 0) throw new Error('mkfifo failed in the sandbox');
    const reader = (name: string): number => openSync(at(name), constants.O_RDONLY | constants.O_NONBLOCK);
    const [out, err] = [reader('out'), reader('err')];
    const childEnds = [openSync(at('in'), 'r'), openSync(at('out'), 'w'), openSync(at('err'), 'w')];
    const stream = (fd: number): Readable => new net.Socket({ fd, readable: true, writable: false });
    return { childEnds, stdout: stream(out), stderr: stream(err) };
  } finally {
    emptyFolder(dir, new Set());
    rmdirSync(dir);
  }
}
