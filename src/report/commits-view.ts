import type { TaskCheck } from '../authoring/check/check-tasks.js';
import type { MadeCommit } from '../authoring/from-commit/from-commit.js';
import { describeSecrets } from '../authoring/from-commit/secrets.js';
import { clip, plural } from '../common/text.js';
import { groupBy } from '../stats/statistics.js';
import { renderCheck } from './check-view.js';
import { type Screen, hang, oneLine, printable, sections } from './terminal.js';

export interface CommitResult extends Omit<MadeCommit, 'status'> {
  /** `removed`: its task failed the check, and was not kept. */
  status: MadeCommit['status'] | 'removed';
  check: TaskCheck | null;
}

function renderCommit(result: CommitResult, isBrief: boolean, screen: Screen): string {
  const { commit, subject, status, reason, task, runner, warnings, secrets, check } = result;
  const { colors } = screen;
  const line = (label: string, text: string): string => hang(`  ${label} `, printable(text), screen);
  const checked = check && renderCheck(check, isBrief, { ...screen, width: screen.width - 2 });
  return [
    `${colors.dim(commit.slice(0, 7))} ${oneLine(clip(subject, 100))}`,
    status === 'made' && task && line('wrote', `${task.dir}${runner === null ? '' : `, tested by ${runner}`}`),
    reason && line(colors.red(`${status}:`), reason),
    status === 'blocked' && line(' ', describeSecrets(secrets)),
    ...warnings.map((warning) => line(colors.yellow('warning:'), warning)),
    checked?.replace(/^(?=.)/gm, '  '),
  ]
    .filter(Boolean)
    .join('\n');
}

export function renderCommits(results: readonly CommitResult[], screen: Screen): string {
  const isPassedOver = ({ status }: CommitResult): boolean => status === 'skipped' || status === 'exists';
  const whyOf = ({ status, reason }: CommitResult): string =>
    status === 'exists' ? 'it is a task already' : (reason ?? '');
  const reasons = [...groupBy(results.filter(isPassedOver), whyOf)].map(([why, { length }]) =>
    hang('  ', `${length} skipped: ${oneLine(why)}`, screen),
  );
  const made = results.filter(({ status }) => status === 'made');
  const passing = made.some(({ check }) => check !== null)
    ? `, ${made.filter(({ check }) => check?.ok).length} checked`
    : '';
  const total = `Made ${plural(made.length, 'task')} of ${plural(results.length, 'commit')}${passing}.`;
  return sections(
    ...results
      .filter((result) => !isPassedOver(result))
      .map((result) => renderCommit(result, results.length > 1, screen)),
    (results.length > 1 || reasons.length > 0) && [total, ...reasons].join('\n'),
  );
}
