// The parts of a Cargo.toml that decide how tests are built and run.
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'smol-toml';

type Table = Record<string, unknown>;

const RUNNER_KEYS = [
  ...[['test'], ['dev-dependencies'], ['patch'], ['replace'], ['profile', 'test'], ['profile', 'dev']],
  ...[
    ['package', 'autotests'],
    ['lib', 'test'],
    ['lib', 'harness'],
  ],
];

const isTable = (value: unknown): value is Table => typeof value === 'object' && value !== null;
const valueAt = (table: Table, keys: readonly string[]): unknown =>
  keys.reduce<unknown>((value, key) => (isTable(value) ? value[key] : undefined), table);

function setValue(table: Table, [key = '', inner]: readonly string[], value: unknown): void {
  const owner = table[key];
  table[key] = inner === undefined ? value : { ...(isTable(owner) ? owner : {}), [inner]: value };
}

/** `after` with those parts as they were `before`. Null if they are the same. What cannot be read is put back whole. */
export function restoreCargoSettings(before: string, after: string): string | null {
  let old: Table, now: Table;
  try {
    [old, now] = [parse(before.trimStart()), parse(after.trimStart())];
  } catch {
    return before === after ? null : before;
  }
  const changed = RUNNER_KEYS.filter((keys) => !isDeepStrictEqual(valueAt(old, keys), valueAt(now, keys)));
  for (const keys of changed) setValue(now, keys, valueAt(old, keys));
  return changed.length > 0 ? `${stringify(now)}\n` : null;
}
