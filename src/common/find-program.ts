import { accessSync, constants } from 'node:fs';
import path from 'node:path';

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Where `name` is on the PATH of `env`, or else in one of `moreFolders`. */
export function findProgram(name: string, env: NodeJS.ProcessEnv, ...moreFolders: string[]): string | undefined {
  const folders = [...(env.PATH ?? '').split(path.delimiter).filter(Boolean), ...moreFolders];
  return folders.map((dir) => path.resolve(dir, name)).find(isExecutable);
}
