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

/** Hundreds of tasks tend to have the same few globs. */
const compiled = new Map<string, picomatch.Matcher>();

/** A folder's name stands for all that is in it. */
export function matcherFor(globs: readonly string[]): (file: string) => boolean {
  const patterns = patternsOf(globs).flatMap((glob) => [glob, `${glob}/**`]);
  const key = JSON.stringify(patterns);
  const matches = compiled.get(key) ?? picomatch(patterns, { dot: true, flags: 's' });
  compiled.set(key, matches);
  return (file) => matches(file.normalize());
}

export const isDependencyFile = matcherFor(ECOSYSTEMS.flatMap(({ dependencyFiles = [] }) => dependencyFiles));
