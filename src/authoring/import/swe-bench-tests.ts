// A row names its tests, and at best has a script that patches and runs them. This finds a command that leaves a report.
import { InputError } from '../../common/errors.js';
import { shellLine } from '../../common/shell.js';
import { clip } from '../../common/text.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { IMPORTED_TEST_PATHS } from '../../ecosystems/file-kinds.js';
import type { TestCommand } from '../../ecosystems/runner.js';
import { isReservedVariable } from '../../task/environment-schema.js';
import { matcherFor } from '../../task/task.js';
import type { TaskSettings } from '../write.js';
import type { Row } from './swe-bench-rows.js';

const RULES = ECOSYSTEMS.flatMap(({ sweBench }) => sweBench ?? []);
const TEST_PART = /^.*>>>>> Start Test Output.*\n([^]*?)^.*>>>>> End Test Output/m;
const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1.*\n[^]*?^\2$/gm;
/** What the sandbox and the hidden files already see to. */
const NEEDLESS_STEP = /^(#|$|set |cd |git |source |export |: |sed .*locale)/;

export interface Files {
  /** With the hidden files in place. */
  all: ReadonlySet<string>;
  hidden: readonly string[];
  fixed: readonly string[];
}

function commandFor(row: Row, files: Files, note: (text: string) => void): TestCommand {
  const script = TEST_PART.exec(row.eval_script ?? '')?.[1]?.trim() ?? '';
  const tests = { ...files, script, ids: [...row.FAIL_TO_PASS, ...row.PASS_TO_PASS] };
  const known = RULES.map((rules) => rules.testsOf(tests)).find(Boolean);
  if (!known && !script)
    throw new InputError(
      'Its test ids belong to no runner that trialbox knows, and it has no eval_script to run them.',
    );
  const command = known ?? { format: 'exit-code', hidden: shellLine(['bash', '-c', script]) };
  if (command.format === 'exit-code')
    note('Its tests leave no report, so they count as one, which passes only if all of them do.');
  return command;
}

export function testsFor(row: Row, files: Files, note: (text: string) => void): TaskSettings['tests'] {
  const steps = (row.eval_script ?? '').split(TEST_PART, 1).join('').replace(HERE_DOCUMENT, '').split('\n');
  const left = steps
    .map((line) => line.trim())
    .filter((line) => !NEEDLESS_STEP.test(line) && !RULES.some(({ needlessStep }) => needlessStep?.test(line)));
  if (left.length > 0)
    note(
      `This step of its eval_script is not run. If the tests need it, put it under "build": ${clip(left.join('; '), 300)}`,
    );
  // Changes to test paths are undone, so none may cover the code that is to be fixed.
  const paths = IMPORTED_TEST_PATHS.filter((glob) => !files.fixed.some(matcherFor([glob])));
  return { ...commandFor(row, files, note), paths };
}

/** The plain variables that the script sets, and those that lead to its environment. */
export function variablesOf({ eval_script: script = '' }: Row): Record<string, string> {
  const exported = [...script.replace(HERE_DOCUMENT, '').matchAll(/^export ([A-Za-z_]\w*)=([\w.:/@,=+-]*)$/gm)];
  return {
    ...Object.fromEntries(
      exported.filter(([, name = '']) => !isReservedVariable(name)).map(([, name, value]) => [name, value]),
    ),
    ...Object.fromEntries(RULES.flatMap((rules) => Object.entries(rules.variablesFor?.(script) ?? {}))),
  } as Record<string, string>;
}
