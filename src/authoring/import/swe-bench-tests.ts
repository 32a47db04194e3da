// A row names its tests, and at best has a script that patches and runs them. This finds a command that leaves a report.
import { InputError } from '../../common/errors.js';
import { shellLine } from '../../common/shell.js';
import { clip } from '../../common/text.js';
import type { RowEnvironment, SweBench } from '../../ecosystems/ecosystem.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { IMPORTED_TEST_PATHS } from '../../ecosystems/file-kinds.js';
import { isReservedVariable } from '../../task/environment-schema.js';
import { matcherFor } from '../../task/paths.js';
import type { TaskSettings } from '../write.js';
import type { SweBenchRow } from './swe-bench-rows.js';

const RULES = ECOSYSTEMS.flatMap(({ sweBench }) => sweBench ?? []);
const TEST_PART = /^.*>>>>> Start Test Output.*\n([^]*?)^.*>>>>> End Test Output/m;
const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1.*\n[^]*?^\2$/gm;
/** What the sandbox, the hidden files and the task's image already see to. */
const NEEDLESS_STEP = /^(#|$|set |cd |git |source |export |: |(sed .*\/etc\/locale\.gen && )?locale-gen[\w. -]*$)/;
const LOCALE = /^([a-z]{2,3}_[A-Z]{2})\.(?:UTF-8|utf8)$/;

export interface RowFiles {
  /** With the hidden files in place. */
  all: ReadonlySet<string>;
  hidden: readonly string[];
  fixed: readonly string[];
}

function commandFor(
  row: SweBenchRow,
  files: RowFiles,
  note: (text: string) => void,
): NonNullable<ReturnType<SweBench['testsOf']>> {
  const script = TEST_PART.exec(row.eval_script ?? '')?.[1]?.trim() ?? '';
  const tests = { ...files, script, version: row.version, ids: [...row.FAIL_TO_PASS, ...row.PASS_TO_PASS] };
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

export function testsFor(row: SweBenchRow, files: RowFiles, note: (text: string) => void): TaskSettings['tests'] {
  const steps = (row.eval_script ?? '').split(TEST_PART, 1).join('').replace(HERE_DOCUMENT, '').split('\n');
  const left = steps
    .map((line) => line.trim())
    .filter((line) => !NEEDLESS_STEP.test(line) && !RULES.some(({ needlessStep }) => needlessStep?.test(line)));
  if (left.length > 0)
    note(
      `This step of its eval_script is not run. If the tests need it, put it under "build": ${clip(left.join('; '), 300)}`,
    );
  const { paths = [], ...command } = commandFor(row, files, note);
  // Changes to test paths are undone, so none may cover the code that is to be fixed.
  return {
    ...command,
    paths: [...IMPORTED_TEST_PATHS, ...paths].filter((glob) => !files.fixed.some(matcherFor([glob]))),
  };
}

/** A locale that a variable names has to exist, and only root can make it. */
function localeSteps(env: Record<string, string>): string[] {
  const names = Object.entries(env).flatMap(([name, value]) =>
    /^(LANG$|LC_)/.test(name) ? (LOCALE.exec(value)?.[1] ?? []) : [],
  );
  return [...new Set(names)].map(
    (name) => `locale -a | grep -qix '${name}.utf-*8' || localedef -i ${name} -f UTF-8 ${name}.UTF-8`,
  );
}

/** What a task needs beside the row's image: the plain variables that its script sets, and what that script does as root. */
export function besideImage(
  { repo, version, eval_script: script = '' }: SweBenchRow,
  files: readonly string[],
): Required<Pick<RowEnvironment, 'env' | 'imageSteps'>> {
  const exported = [...script.replace(HERE_DOCUMENT, '').matchAll(/^export ([A-Za-z_]\w*)=([\w.:/@,=+-]*)$/gm)];
  const known = RULES.flatMap((rules) => rules.inImage?.({ repo, version, files, script }) ?? []);
  const env = Object.fromEntries([
    ...known.flatMap((one) => Object.entries(one.env ?? {})),
    ...exported.flatMap(([, name = '', value = '']): [string, string][] =>
      isReservedVariable(name) ? [] : [[name, value]],
    ),
  ]);
  return { env, imageSteps: [...known.flatMap(({ imageSteps = [] }) => imageSteps), ...localeSteps(env)] };
}
