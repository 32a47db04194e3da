// Puts files into the cache with modes that let a sandbox's user use them, whatever the umask.
import { chmod, copyFile, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';

/** A Node that looks in ../lib must not find another system's C library there, so these get a folder of their own. */
export const SYSTEM_LIBRARY = /^lib(c|m|dl|rt|pthread|util|resolv|nss_files)\.(so|musl)/;

export async function copyWithMode(source: string, target: string, mode: number): Promise<void> {
  await mkdir(path.dirname(target), { recursive: true });
  await chmod(path.dirname(target), 0o755);
  await copyFile(source, target);
  await chmod(target, mode);
}

export async function writeReadable(file: string, data: string | Buffer): Promise<void> {
  await writeFile(file, data);
  await chmod(file, 0o644);
}
