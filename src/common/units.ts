import { z } from 'zod';

export const KiB: number = 1024;
export const MiB: number = 1024 * KiB;
export const GiB: number = 1024 * MiB;

const MS_PER: Record<string, number> = {
  ms: 1,
  s: 1000,
  sec: 1000,
  secs: 1000,
  second: 1000,
  seconds: 1000,
  m: 60_000,
  min: 60_000,
  mins: 60_000,
  minute: 60_000,
  minutes: 60_000,
  h: 3_600_000,
  hour: 3_600_000,
  hours: 3_600_000,
};
// K, M and G are binary, as in Docker; KB, MB and GB are decimal.
const BYTES_PER: Record<string, number> = {
  b: 1,
  kb: 1e3,
  mb: 1e6,
  gb: 1e9,
  k: KiB,
  m: MiB,
  g: GiB,
  ki: KiB,
  mi: MiB,
  gi: GiB,
  kib: KiB,
  mib: MiB,
  gib: GiB,
};
// Node's timers overflow a little above 24 days.
const LONGEST_MS = 500 * 3_600_000;

/** Sums terms such as `1h 30m`. Null unless the whole text is made of them. */
function parseQuantity(text: string, units: Record<string, number>): number | null {
  const compact = text.trim().toLowerCase();
  if (compact.length > 40 || !/^(\d+(\.\d+)? ?[a-z]+ ?)+$/.test(compact)) return null;
  let total = 0;
  for (const [, amount, unit = ''] of compact.matchAll(/([\d.]+) ?([a-z]+)/g)) {
    if (!Object.hasOwn(units, unit)) return null;
    total += Number(amount) * (units[unit] ?? 0);
  }
  return Math.round(total);
}

function quantity(units: Record<string, number>, most: number, wanted: string): z.ZodType<number, string> {
  return z.string({ error: wanted }).transform((text, context) => {
    const value = parseQuantity(text, units);
    if (value !== null && value > 0 && value <= most) return value;
    context.addIssue({ code: 'custom', message: `${wanted}, not "${text}"` });
    return z.NEVER;
  });
}

/** `90s`, `30m`, `1h30m`: read as milliseconds. */
export const duration = quantity(MS_PER, LONGEST_MS, 'must be a time with its unit (90s, 30m or 2h; 500h at most)');

/** `512MiB`, `4GiB`: read as bytes. */
export const size = quantity(BYTES_PER, Number.MAX_SAFE_INTEGER, 'must be a size with its unit (512MiB or 4GiB)');

/** The shortest text that reads back as exactly `value`. */
function spell(value: number, units: [string, number][]): string {
  const [name, unit] = units.find(([, amount]) => value % amount === 0) ?? ['', 1];
  return `${value / unit}${name}`;
}

export const spellDuration = (ms: number): string =>
  spell(ms, [
    ['h', 3_600_000],
    ['m', 60_000],
    ['s', 1000],
    ['ms', 1],
  ]);
export const spellSize = (bytes: number): string =>
  spell(bytes, [
    ['GiB', GiB],
    ['MiB', MiB],
    ['KiB', KiB],
    ['B', 1],
  ]);

export function formatDuration(ms: number): string {
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const pad = (value: number): string => String(value).padStart(2, '0');
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${pad(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h${pad(Math.floor(seconds / 60) % 60)}m`;
}

export function formatSize(bytes: number): string {
  const [unit, name] = bytes >= GiB ? [GiB, 'GiB'] : bytes >= MiB ? [MiB, 'MiB'] : [KiB, 'KiB'];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}

/** With no currency. A cost of under a hundredth keeps two digits. */
export const formatCost = (cost: number): string => (cost > 0 && cost < 0.01 ? cost.toPrecision(2) : cost.toFixed(2));
