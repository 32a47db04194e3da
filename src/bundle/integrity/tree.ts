import { readdirSync } from 'node:fs';
import path from 'node:path';
import { InputError, messageOf } from '../../common/errors.js';

/** What lies in a folder, by relative path. No link is followed. */
export interface Tree {
  files: Set<string>;
  folders: Set<string>;
  /** Links, pipes, sockets and devices. */
  others: Set<string>;
}

export function readTree(root: string): Tree {
  const tree: Tree = { files: new Set(), folders: new Set(), others: new Set() };
  const enter = (folder: string): void => {
    for (const entry of readdirSync(path.join(root, folder), { withFileTypes: true })) {
      const name = path.join(folder, entry.name);
      if (entry.isDirectory()) {
        tree.folders.add(name);
        enter(name);
      } else (entry.isFile() ? tree.files : tree.others).add(name);
    }
  };
  try {
    enter('');
  } catch (error) {
    throw new InputError(`${root} cannot be read: ${messageOf(error)}`, 'A bundle can be read only by its owner.');
  }
  return tree;
}
