import type { TrialRow } from '../documents.js';
import { formatCount } from '../../report/wording.js';

export {
  formatCount,
  formatEnergy,
  formatEnergyPerAccepted,
  formatPercent,
  formatScore,
  formatTally,
  inWords,
  join,
} from '../../report/wording.js';

export const count = (amount: number, noun: string): string =>
  `${formatCount(amount)} ${noun}${amount === 1 ? '' : 's'}`;

const twoDigits = (value: number): string => String(Math.floor(value)).padStart(2, '0');

export function formatSpan(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return '-';
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))} s`;
  const minutes = Math.round(ms / 1000) / 60;
  return minutes < 60
    ? `${Math.floor(minutes)} m ${twoDigits(Math.round(ms / 1000) % 60)} s`
    : `${Math.floor(minutes / 60)} h ${twoDigits(minutes % 60)} m`;
}

/** As a stopwatch shows it, with the digits that it takes to tell times `stepMs` apart. */
export function formatClock(ms: number, stepMs: number = 100): string {
  const digits = stepMs >= 1000 ? 0 : stepMs >= 100 ? 1 : stepMs >= 10 ? 2 : 3;
  const fraction = `.${String(Math.floor(ms % 1000)).padStart(3, '0')}`.slice(0, digits && digits + 1);
  return `${Math.floor(ms / 60_000)}:${twoDigits((ms / 1000) % 60)}${fraction}`;
}

export const formatGiB = (MiB: number | null | undefined): string =>
  MiB === null || MiB === undefined ? '-' : `${Number((MiB / 1024).toFixed(1))} GiB`;

const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const HOUR = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
export const formatHour = (iso: string): string => HOUR.format(new Date(iso));
export const formatTime = (iso: string): string => DATE_TIME.format(new Date(iso));
export const formatDay = (iso: string): string => DAY.format(new Date(iso));

export const trialName = ({ task, repetition }: TrialRow): string => `${task} #${repetition}`;

/** Whether any of the texts has what was searched for, whatever its letter case and spacing. */
export function matchesSearch(texts: readonly string[], search: string): boolean {
  const plain = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ');
  return plain(texts.join(' ')).includes(plain(search).trim());
}
