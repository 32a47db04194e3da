import picomatch from 'picomatch';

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

/** As opposed to the data and documents that lie beside tests. */
export function isCode(file: string): boolean {
  return /\.([cm]?[jt]sx?|py|sh|bash|bats|go|rs|rb|java|kt|scala|cs|c|cc|cpp|php|pl|t|lua|exs|swift|dart|r)$/i.test(
    file,
  );
}
