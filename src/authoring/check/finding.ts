export type CheckName = 'valid' | 'reference' | 'empty' | 'repeat' | 'leaks' | 'hunks' | 'interface';

/** What one check found. Only `fail` makes a task unfit. */
export interface CheckResult {
  name: CheckName;
  status: 'pass' | 'warn' | 'fail' | 'skipped';
  detail: string;
}

export interface Remarks {
  problems?: readonly string[];
  warnings?: readonly string[];
}

/** One line for each remark, or `allWell` if there is none. */
export function findingOf(
  name: CheckName,
  allWell: string,
  { problems = [], warnings = [] }: Remarks = {},
): CheckResult {
  const remarks = [...problems, ...warnings];
  if (remarks.length === 0) return { name, status: 'pass', detail: allWell };
  return { name, status: problems.length > 0 ? 'fail' : 'warn', detail: remarks.join('\n') };
}

export const skipped = (name: CheckName, why: string): CheckResult => ({ name, status: 'skipped', detail: why });

/** At most `most` of the items, from all over the list. */
export function spread<T>(items: readonly T[], most: number): T[] {
  if (items.length <= most) return [...items];
  const picked = new Set(Array.from({ length: most }, (_, at) => Math.floor((at * items.length) / most)));
  return items.filter((_, at) => picked.has(at));
}
