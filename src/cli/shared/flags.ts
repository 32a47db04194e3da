// Parsers for flag values.
import { InvalidArgumentError } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function points(text: string): number {
  if (/^\d{1,2}(\.\d+)?$/.test(text) && Number(text) >= 0.5) return Number(text);
  throw new InvalidArgumentError('Give percentage points from 0.5 to 99, such as 5.');
}

export function amount(text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number in the currency of the models' prices, such as 20.");
}

/** The flag may be repeated, and may hold a list with commas. Commas inside a glob's braces are the glob's. */
export function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/,(?![^{]*\})/).map((name) => name.trim())];
}

/** `07:00` is the next time that the local clock shows it. A date with a time is taken as it is. */
export function deadline(text: string, _earlier?: Date, from: Date = new Date()): Date {
  const [, hours, minutes, seconds = 0] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
  const at = hours === undefined ? new Date(/^\d{4}-\d\d-\d\d[T ]\d/.test(text) ? text : NaN) : new Date(from);
  if (hours !== undefined) {
    at.setHours(Number(hours), Number(minutes), Number(seconds), 0);
    if (at <= from) at.setDate(at.getDate() + 1);
  }
  const days = (at.getTime() - from.getTime()) / 86_400_000;
  if (!(days > 0 && days < 20))
    throw new InvalidArgumentError('Give a time such as 07:00, or a date and time in the next 20 days.');
  return at;
}

export function shard(text: string): { index: number; count: number } {
  const [index = 0, count = 0] = /^(\d{1,6})\/(\d{1,6})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError('Give i/n with i from 1 to n, such as 2/4.');
  return { index, count };
}
