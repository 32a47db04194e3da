import type { TaskCheck } from '../authoring/check/check-tasks.js';
import type { CheckResult } from '../authoring/check/finding.js';
import { plural } from '../common/text.js';
import { type Colors, type Screen, hang, oneLine, printable, sections, table } from './terminal.js';

const hasWarnings = ({ checks }: TaskCheck): boolean => checks.some(({ status }) => status === 'warn');

export const verdictOf = (check: TaskCheck): string =>
  check.ok ? (hasWarnings(check) ? 'passes, with warnings' : 'passes') : 'fails';

function paint(status: CheckResult['status'], colors: Colors): string {
  return { pass: colors.green, warn: colors.yellow, fail: colors.red, skipped: colors.dim }[status](status);
}

/** `isBrief` leaves out the checks that have nothing to say. */
export function renderCheck(check: TaskCheck, isBrief: boolean, screen: Screen): string {
  const { colors } = screen;
  const rows = check.checks
    .filter(({ status }) => !isBrief || status === 'warn' || status === 'fail')
    .map(({ name, status, detail }) => ['', paint(status, colors), name, printable(detail)]);
  const columns = Array.from({ length: 4 }, () => ({ title: '' }));
  const lines = [`${colors.bold(oneLine(check.id))} ${verdictOf(check)}`, table(columns, rows, screen)];
  const offer = check.interface && `For the end of its prompt.md:\n\n${printable(check.interface.section.trim())}`;
  return sections(lines.filter(Boolean).join('\n'), offer && hang('  ', offer, screen).replace(/ +$/gm, ''));
}

export function renderChecks(checks: readonly TaskCheck[], screen: Screen): string {
  const [passed, warned] = [checks.filter(({ ok }) => ok), checks.filter((check) => check.ok && hasWarnings(check))];
  const total = `Passed: ${passed.length} of ${plural(checks.length, 'task')}${warned.length > 0 ? `, ${warned.length} with warnings` : ''}.`;
  const blocks = checks.map((check) => renderCheck(check, checks.length > 1, screen));
  return sections(
    blocks
      .map((block) => (block.includes('\n') ? `${block}\n` : block))
      .join('\n')
      .trimEnd(),
    checks.length > 1 && total,
  );
}
