import { REPORT, type Runner, line } from '../runner.js';

const isSource = (file: string): boolean => /(^|\/)src\//.test(file);

/** All targets, unless each file is a source, or belongs to a target that Cargo finds by itself under `tests/`. */
function targetsOf(files: readonly string[], ofSources: readonly string[]): string[] {
  const [sources, others] = [files.filter(isSource), files.filter((file) => !isSource(file))];
  const code = others.filter((file) => file.endsWith('.rs'));
  const names = new Set(code.flatMap((file) => /(?:^|\/)tests\/([^/]+?)(?:\.rs|\/main\.rs)$/.exec(file)?.[1] ?? []));
  const isKnown = code.every((file) => /(^|\/)tests\//.test(file)) && (names.size > 0 || others.length === 0);
  if (files.length === 0 || !isKnown || (sources.length > 0 && ofSources.length === 0)) return ['--tests'];
  return [...(sources.length > 0 ? ofSources : []), ...[...names].flatMap((name) => ['--test', name])];
}

const cargo = (ofSources: readonly string[]): Runner => ({
  format: 'cargo',
  command: (files = []) =>
    line('cargo test --offline --workspace --no-fail-fast', targetsOf(files, ofSources), `>${REPORT} 2>&1`),
});

export const RUNNERS: Record<'cargo', Runner> = { cargo: cargo([]) };

/** Cargo refuses `--lib` where there is no library. */
export const CARGO_WITH_LIBRARY: Runner = cargo(['--lib', '--bins']);
