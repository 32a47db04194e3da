// The runners of SWE-bench's Python projects: pytest, and Django's and SymPy's own.
import { shellLine } from '../../common/shell.js';
import type { RowTests, SweBench } from '../ecosystem.js';
import { REPORT, type TestCommand, testsFor } from '../runner.js';
import { PIP_HOSTS } from './hosts.js';
import { RUNNERS } from './runners.js';

const DJANGO_ID = /^\S+ \(([\w.]+?)\.[A-Z_]\w*(?:\.\w+)?\)$/;

function testsOf({ ids, script, all, hidden }: RowTests): TestCommand | undefined {
  // Whole files, because stored ids may be cut short, and because a canary has to run too.
  const pytestFiles = ids.flatMap((id) => /^(.+?\.py)::/.exec(id)?.[1] ?? []).filter((file) => all.has(file));
  if (pytestFiles.length > 0) return testsFor(RUNNERS.pytest, pytestFiles);

  if (all.has('tests/runtests.py') && all.has('tests/test_sqlite.py')) {
    // A test with a docstring is listed by that, so the changed files add the modules that no id names.
    const changed = hidden.flatMap(
      (file) => /^tests\/((?:\w+\/)+test\w*)\.py$/.exec(file)?.[1]?.replaceAll('/', '.') ?? [],
    );
    const named = ids.flatMap((id) => DJANGO_ID.exec(id)?.[1] ?? []);
    const modules = [...new Set([...changed, ...named])].filter((name) =>
      all.has(`tests/${name.replaceAll('.', '/')}.py`),
    );
    const start = 'python3 tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1';
    if (modules.length > 0) return { format: 'unittest', hidden: `${start} ${shellLine(modules)} 2>${REPORT}` };
  }
  const sympyFiles = all.has('bin/test') && !script ? hidden.filter((file) => /\/test_\w+\.py$/.test(file)) : [];
  if (sympyFiles.length > 0)
    return { format: 'exit-code', hidden: shellLine(['python3', 'bin/test', '-C', ...sympyFiles]) };
}

export const sweBench: SweBench = {
  testsOf,
  setupFor: (files) =>
    files.some((file) => /^(setup\.py|pyproject\.toml)$/.test(file))
      ? { commands: ['python3 -m venv "$TRIALBOX_DEPS"', 'pip install -e . pytest'], allow: PIP_HOSTS }
      : undefined,
  needlessStep: /^conda |^(python3? -m )?pip install (-v )?-e \.\S*( --verbose)?$/,
  variablesFor: (script) => ({
    PATH: `/opt/miniconda3/envs/${/^conda activate ([\w.-]+)$/m.exec(script)?.[1] ?? 'testbed'}/bin:$PATH`,
  }),
};
