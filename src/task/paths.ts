import picomatch from 'picomatch';
import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';

/** Globs as people write them, in the one form that is matched. */
export function patternsOf(globs: readonly string[]): string[] {
  return globs.map(
    (glob) =>
      glob
        .normalize()
        .replaceAll('\\', '/')
        .replace(/^\.\/|\/$/g, '') || '**',
  );
}

/** A folder's name stands for all that is in it. */
export function matcherFor(globs: readonly string[]): (file: string) => boolean {
  const matches = picomatch(
    patternsOf(globs).flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, flags: 's' },
  );
  return (file) => matches(file.normalize());
}

export const isDependencyFile = matcherFor(ECOSYSTEMS.flatMap(({ dependencyFiles = [] }) => dependencyFiles));
