import { REPORT, type Runner, line } from '../runner.js';

/** Null unless each file is, or belongs to, a target that Cargo finds by itself under `tests/`. */
function cargoTargets(files: readonly string[]): string[] | null {
  const targets = files.flatMap((file) => /(?:^|\/)tests\/([^/]+?)(?:\.rs|\/main\.rs)$/.exec(file)?.[1] ?? []);
  const isWhole = targets.length > 0 && files.every((file) => !file.endsWith('.rs') || /(^|\/)tests\//.test(file));
  return isWhole && !files.some((file) => /(^|\/)src\//.test(file)) ? [...new Set(targets)] : null;
}

export const RUNNERS: Record<'cargo', Runner> = {
  cargo: {
    format: 'cargo',
    command: (files = []) =>
      line(
        'cargo test --offline --workspace --no-fail-fast',
        cargoTargets(files)?.flatMap((target) => ['--test', target]) ?? ['--tests'],
        `>${REPORT} 2>&1`,
      ),
  },
};
