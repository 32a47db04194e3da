// Looks through all that a sandbox can read for copies of some functions, however they were bundled or compiled to source.
import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { GUEST } from './protocol.js';
import { type CopySearch, findCopiesIn } from './word-runs.js';

const LARGEST_FILE = 8 * 1024 * 1024;
const NOT_FILES = ['/proc', '/sys', '/dev'];

const [searchFile = '', reportFile = ''] = process.argv.slice(2);
const { extensions, functions } = JSON.parse(readFileSync(searchFile, 'utf8')) as CopySearch;
const look = findCopiesIn(functions);
const found: Record<string, string> = {};

/** What a setup installed may hold source under any name, as in a package store or a source map. */
const isWorthReading = (file: string): boolean =>
  [GUEST.workspace, GUEST.deps].some((folder) => file.startsWith(`${folder}/`))
    ? file !== path.resolve(searchFile)
    : extensions.includes(path.extname(file).slice(1));

function visit(place: string, isFolder: boolean): void {
  try {
    if (isFolder && !NOT_FILES.includes(place)) {
      for (const entry of readdirSync(place, { withFileTypes: true }))
        if (entry.isDirectory() || (entry.isFile() && isWorthReading(path.join(place, entry.name))))
          visit(path.join(place, entry.name), entry.isDirectory());
    } else if (!isFolder && statSync(place).size <= LARGEST_FILE) {
      const bytes = readFileSync(place);
      for (const { id, file } of bytes.includes(0) ? [] : look(bytes.toString('latin1')))
        if (place !== path.resolve(file)) found[id] ??= place;
    }
  } catch {
    // What cannot be read gives nothing away.
  }
}

for (const folder of extensions.length > 0 ? ['/'] : [GUEST.workspace, GUEST.deps]) visit(folder, true);
writeFileSync(reportFile, JSON.stringify(found));
