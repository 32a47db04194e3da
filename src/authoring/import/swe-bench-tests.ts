// A row names its tests, and at best has a script that patches and runs them. This finds a command that leaves a report.
import { InputError } from '../../common/errors.js';
import { shellLine } from '../../common/shell.js';
import { clip } from '../../common/text.js';
import { RUNNERS } from '../../ecosystems/runners.js';
import { isReservedVariable } from '../../task/environment-schema.js';
import { matcherFor } from '../../task/task.js';
import type { TaskSettings } from '../write.js';
import type { Row } from './swe-bench-rows.js';

const TEST_PART = /^.*>>>>> Start Test Output.*\n([^]*?)^.*>>>>> End Test Output/m;
const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1.*\n[^]*?^\2$/gm;
/** What the sandbox and the hidden files already see to. */
const NEEDLESS_STEP =
  /^(#|$|set |cd |git |source |conda |export |: |sed .*locale|(python3? -m )?pip install (-v )?-e \.\S*( --verbose)?$)/;
const DJANGO_ID = /^\S+ \(([\w.]+?)\.[A-Z_]\w*(?:\.\w+)?\)$/;
const TEST_PATHS = [
  'test',
  'tests',
  'testing',
  '**/tests',
  '**/__tests__',
  '**/*.{test,spec}.*',
  '**/{test_*.py,*_test.py,*_test.go}',
];

export interface Files {
  /** With the hidden files in place. */
  all: ReadonlySet<string>;
  hidden: readonly string[];
  fixed: readonly string[];
}

type Command = Pick<TaskSettings['tests'], 'format' | 'hidden'>;

function commandFor(row: Row, files: Files, note: (text: string) => void): Command {
  const ids = [...row.FAIL_TO_PASS, ...row.PASS_TO_PASS];
  const script = TEST_PART.exec(row.eval_script ?? '')?.[1]?.trim();
  const using = (name: keyof typeof RUNNERS, only: readonly string[]): Command => ({
    format: RUNNERS[name].format,
    hidden: RUNNERS[name].command([...new Set(only)]),
  });

  // Whole files, because stored ids may be cut short, and because a canary has to run too.
  const pytestFiles = ids.flatMap((id) => /^(.+?\.py)::/.exec(id)?.[1] ?? []).filter((file) => files.all.has(file));
  if (pytestFiles.length > 0) return using('pytest', pytestFiles);

  if (files.all.has('tests/runtests.py') && files.all.has('tests/test_sqlite.py')) {
    // A test with a docstring is listed by that, so the changed files add the modules that no id names.
    const changed = files.hidden.flatMap(
      (file) => /^tests\/((?:\w+\/)+test\w*)\.py$/.exec(file)?.[1]?.replaceAll('/', '.') ?? [],
    );
    const named = ids.flatMap((id) => DJANGO_ID.exec(id)?.[1] ?? []);
    const modules = [...new Set([...changed, ...named])].filter((name) =>
      files.all.has(`tests/${name.replaceAll('.', '/')}.py`),
    );
    const start = 'python3 tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1';
    if (modules.length > 0)
      return { format: 'unittest', hidden: `${start} ${shellLine(modules)} 2>"$TRIALBOX_REPORT"` };
  }
  if (/\bgo test\b/.test(script ?? '') || files.hidden.some((file) => file.endsWith('_test.go')))
    return using('go', files.hidden);
  if (/\bcargo test\b/.test(script ?? '')) return using('cargo', files.hidden);

  const sympyFiles = files.all.has('bin/test') ? files.hidden.filter((file) => /\/test_\w+\.py$/.test(file)) : [];
  const own = script
    ? shellLine(['bash', '-c', script])
    : sympyFiles.length > 0 && shellLine(['python3', 'bin/test', '-C', ...sympyFiles]);
  if (!own)
    throw new InputError(
      'Its test ids belong to no runner that trialbox knows, and it has no eval_script to run them.',
    );
  note('Its tests leave no report, so they count as one, which passes only if all of them do.');
  return { format: 'exit-code', hidden: own };
}

export function testsFor(row: Row, files: Files, note: (text: string) => void): TaskSettings['tests'] {
  const steps = (row.eval_script ?? '').split(TEST_PART, 1).join('').replace(HERE_DOCUMENT, '').split('\n');
  const left = steps.map((line) => line.trim()).filter((line) => !NEEDLESS_STEP.test(line));
  if (left.length > 0)
    note(
      `This step of its eval_script is not run. If the tests need it, put it under "build": ${clip(left.join('; '), 300)}`,
    );
  // Changes to test paths are undone, so none may cover the code that is to be fixed.
  const paths = TEST_PATHS.filter((glob) => !files.fixed.some(matcherFor([glob])));
  return { ...commandFor(row, files, note), paths };
}

/** The plain variables that the script sets, and its conda environment. */
export function variablesOf({ eval_script: script = '' }: Row): Record<string, string> {
  const exported = [...script.replace(HERE_DOCUMENT, '').matchAll(/^export ([A-Za-z_]\w*)=([\w.:/@,=+-]*)$/gm)];
  const conda = /^conda activate ([\w.-]+)$/m.exec(script)?.[1] ?? 'testbed';
  return {
    ...Object.fromEntries(
      exported.filter(([, name = '']) => !isReservedVariable(name)).map(([, name, value]) => [name, value]),
    ),
    PATH: `/opt/miniconda3/envs/${conda}/bin:$PATH`,
  } as Record<string, string>;
}
