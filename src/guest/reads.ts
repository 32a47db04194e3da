// Which of the workspace's files a setup has read, and which folders it has listed. The kernel notes both as a time.
import fs from 'node:fs';
import { GUEST, type Reads } from './protocol.js';

const at = (file: string): string => `${GUEST.workspace}/${file}`;
const statsOf = (file: string): fs.Stats | undefined => (fs.existsSync(at(file)) ? fs.lstatSync(at(file)) : undefined);
const markUnread = (file: string): void => fs.lutimesSync(at(file), 0, fs.lstatSync(at(file)).mtime);

/** A file system may be mounted so that it notes nothing. */
function notesReads(): boolean {
  const probe = `.git/read-${process.pid}`;
  fs.writeFileSync(at(probe), 'x');
  for (const place of [probe, '.git']) markUnread(place);
  fs.readFileSync(at(probe));
  fs.readdirSync(at('.git'));
  const isNoted = [probe, '.git'].every((place) => statsOf(place)?.atimeMs !== 0);
  fs.rmSync(at(probe));
  return isNoted;
}

export class ReadWatch {
  private marked: Map<string, fs.Stats> | null = null;

  start(): void {
    if (!notesReads()) return;
    const marked = (this.marked = new Map<string, fs.Stats>());
    const visit = (file: string): void => {
      if (fs.lstatSync(at(file)).isDirectory())
        for (const name of fs.readdirSync(at(file))) visit(file === '' ? name : `${file}/${name}`);
      markUnread(file);
      marked.set(file, fs.lstatSync(at(file)));
    };
    visit('');
  }

  /** Null if there is no telling. */
  end(): Reads | null {
    if (this.marked === null) return null;
    const reads: Reads = { files: [], folders: [] };
    for (const [file, before] of this.marked) {
      const now = statsOf(file);
      // A file that was moved or linked to can be read under another name.
      const mayBeReadUnseen = !before.isFile() || now?.ctimeMs !== before.ctimeMs;
      if (before.isDirectory()) {
        if (now?.atimeMs !== 0) reads.folders.push(file);
      } else if (mayBeReadUnseen || now.atimeMs !== 0) reads.files.push(file);
    }
    return reads;
  }
}
