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
