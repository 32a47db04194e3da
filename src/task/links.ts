// A task may come from a stranger, so its links must not bring other files of this machine to a model or a bundle.
import { readdirSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../common/errors.js';

export const isWithin = (place: string, dir: string): boolean => `${place}/`.startsWith(path.join(dir, '/'));

/** Null for what is missing, or a link that leads nowhere. Whoever reads it says so. */
function realOrNull(place: string): string | null {
  try {
    return realpathSync.native(place);
  } catch {
    return null;
  }
}

/** What is read of one task. Tasks may share files, so a link may lead to any place beside `dir` too. */
export class LinkCheck {
  private readonly roots: string[];
  private readonly walked = new Set<string>();

  constructor(private readonly dir: string) {
    this.roots = [dir, path.dirname(dir)].flatMap((root) => realOrNull(root) ?? []);
  }

  /** Returns where `name` really lies. */
  entry(name: string, cure: string = 'Put a copy there instead.'): string | null {
    const place = path.join(this.dir, name);
    const real = realOrNull(place);
    if (real === null || this.roots.some((root) => isWithin(real, root))) return real;
    throw new InputError(`${place} is a link that leads out of ${path.dirname(this.dir)}.`, cure);
  }

  /** For a folder whose links are all followed. */
  tree(name: string): void {
    const real = this.entry(name);
    if (real === null || this.walked.has(real) || !statSync(real).isDirectory()) return;
    this.walked.add(real);
    for (const entry of readdirSync(real, { withFileTypes: true }))
      if (!entry.isFile() && entry.name !== '.git') this.tree(path.join(name, entry.name));
  }
}
