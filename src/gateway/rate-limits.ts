// How long a server wants a refused request to wait.
import type { IncomingHttpHeaders } from 'node:http';
import { isTooLargeForAccount } from '../models/error-text.js';
import type { Exchange } from './exchange.js';

/** Doubled nine times, it adds up to the minute that most limits are counted by. */
const FIRST_WAIT_MS = 125;
const LONGEST_UNTOLD_WAIT_MS = 32_000;
const UNIT_MS: Record<string, number> = { ms: 1, milli: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** An amount and its unit. A unit that is spelled out counts by its start, so "milli" must come before "m". */
const TERM = String.raw`(\d{1,9}(?:\.\d{1,9})?) ?(ms|milli|[smh])`;
const WAIT_IN_WORDS = new RegExp(`(?:try again|retry) (?:in|after) ((?:${TERM}[a-z]{0,7} ?){1,3})`, 'i');

/** From the headers, or else from words such as "try again in 1m2.5s". Null if the server names no wait. */
export function toldWaitMs(headers: IncomingHttpHeaders, body: string): number | null {
  const [ms, after = ''] = [String(headers['retry-after-ms']), headers['retry-after']];
  if (/^\d+(\.\d+)?$/.test(ms)) return Number(ms);
  if (/^\d+(\.\d+)?$/.test(after)) return Number(after) * 1000;
  if (after.endsWith('GMT') && Date.parse(after) > 0) return Math.max(0, Date.parse(after) - Date.now());
  const said = WAIT_IN_WORDS.exec(body)?.[1];
  if (said === undefined) return null;
  const parts = [...said.toLowerCase().matchAll(new RegExp(TERM, 'g'))];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

/** The wait before a request that has been refused `earlier` times already goes again. Null if waiting cannot help. */
export function waitAfter({ fault, toldWaitMs: told }: Exchange, earlier: number): number | null {
  if (fault?.status !== 429 && (fault?.status !== 503 || told === null)) return null;
  if (told !== null) return Math.max(told, FIRST_WAIT_MS);
  return isTooLargeForAccount(fault.message) ? null : Math.min(FIRST_WAIT_MS * 2 ** earlier, LONGEST_UNTOLD_WAIT_MS);
}
