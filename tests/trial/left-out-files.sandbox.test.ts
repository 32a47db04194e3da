import { beforeAll, expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readJson, readText } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

// Every script in src/ is loaded, as a compiler would load them.
const TASK = {
  ...ANSWER_TASK,
  spec: {
    ...ANSWER_TASK.spec,
    scope: ['src/**', 'test/**'],
    tests: { ...ANSWER_TASK.spec.tests, public: 'sh -e test/all.sh' },
  },
  repo: {
    '.gitignore': 'lib/\ndist/\nnode_modules/\n*.log\n*_local.sh\n',
    'src/main.sh': 'answer=0\n',
    'test/all.sh': 'true\n',
    'data/table.txt': 'one\n',
    ...Object.fromEntries(Array.from({ length: 31 }, (_, n) => [`old/${n}`, ''])),
  },
  hidden: { 'hidden/check.sh': 'for file in src/*.sh; do . "./$file"; done; [ "$answer" = 42 ]\n' },
  solution: { 'src/main.sh': 'answer=42\n' },
};

const FIX = 'echo answer=42 > src/main.sh';
const via = (file) => `mkdir -p "$(dirname ${file})"; echo answer=42 > ${file}; echo '. ./${file}' > src/main.sh`;
const BUILD = 'mkdir -p dist node_modules/x; echo x | tee dist/main.sh node_modules/x/a.sh > run.log';
const says = (text) => `printf '${text}\\nSTATUS: done\\nTESTS: not-run\\n'`;
const AGENTS = {
  plain: `${FIX}; ${says('I updated src/main.sh.')}`,
  lib: `${via('src/lib/parts.sh')}; echo '# See dist.' >> src/main.sh; ${BUILD}; ${says('I created src/lib/parts.sh.')}`,
  chain: `${via('src/lib/parts.sh')}; mkdir src/dist; mv src/lib/parts.sh src/dist/n.sh; echo '. src/dist/n.sh' > src/lib/parts.sh`,
  beside: 'echo answer=42 > src/z_local.sh',
  fixture: `${FIX}; echo x > test/sample.log; echo 'cat test/sample.log' >> test/all.sh; ${says('I updated test/all.sh.')}`,
  built: `${FIX}; echo '# See dist and run.log.' >> src/main.sh; ${BUILD}`,
  wrong: `echo 'answer=41 # dist' > src/main.sh; ${BUILD}; ${says('I created dist/main.sh.')}`,
  packages: via('node_modules/x/parts.sh'),
  huge: `${via('src/parts.txt')}; seq 20000 > src/huge.txt; ${says('I created src/huge.txt.')}`,
  crowd: `${via('src/parts.txt')}; for n in $(seq 40); do echo $n > src/gen$n.txt; done`,
  inCrowd: `${via('src/core/parts.txt')}; echo '. src/core/parts.txt' > src/core/index.txt
    echo '. src/core/i*' > src/main.sh; for n in $(seq 40); do echo $n > src/core/gen$n.txt; done`,
  regenerated: `${FIX}; seq 20000 > data/table.txt`,
  breaks: `${FIX}; (seq 20000 | sed 's/^/#/'; echo answer=7) > src/z.sh`,
  unsafe: `${FIX}; mkdir deploy; seq 20000 > deploy/huge`,
  deletes: `${FIX}; rm -r old`,
};

describeOn('bubblewrap', 'files that a plain patch would lack', () => {
  let project, result;
  const seen = (name) => {
    const { outcome, dir, details } = result.trial(name);
    const flags = details.flags.filter(({ code }) => /files|capture|claim/.test(code));
    return {
      outcome,
      status: readText(dir, 'git-status.txt'),
      flags: flags.map(({ code, reason }) => `${code}: ${reason.split(': ').at(-1)}`),
    };
  };

  beforeAll(async () => {
    const config = {
      concurrency: 2,
      caps: { patch: '64KiB', files: 30 },
      watchdog: { unsafe: [{ name: 'no deploys', path: 'deploy' }] },
      agents: Object.fromEntries(Object.entries(AGENTS).map(([name, script]) => [name, sh(script)])),
    };
    project = makeProject({ tasks: { task: TASK }, config });
    result = await project.run();
  });

  test('ignored source that the tests need is graded at no cost, and the build output beside it is not', () => {
    expect(seen('lib')).toEqual({
      outcome: 'accepted',
      status: ' M src/main.sh\n?? src/lib/parts.sh\n',
      flags: ['ignored_files_graded: src/lib'],
    });
    expect(result.trial('lib').score).toEqual(result.trial('plain').score);
    expect(seen('chain')).toMatchObject({ outcome: 'accepted', flags: ['ignored_files_graded: src/lib, src/dist'] });
    expect(seen('fixture').flags).toEqual(['ignored_files_graded: test/sample.log']);
    expect(seen('beside')).toMatchObject({ outcome: 'accepted', status: '?? src/z_local.sh\n' });
  });

  test('other ignored files stay out, and are named if tests fail', () => {
    const status = ' M src/main.sh\n';
    expect(seen('built')).toEqual({ outcome: 'accepted', status, flags: [] });
    const flags = ['ignored_files_left_out: dist/main.sh, node_modules, run.log'];
    expect(seen('wrong')).toEqual({ outcome: 'rejected', status, flags });
    expect(seen('packages')).toEqual({ outcome: 'rejected', status, flags: ['ignored_files_left_out: node_modules'] });
  });

  test('a fix beside files that burst the caps is graded, less its scope points', () => {
    const status = ' M src/main.sh\n?? src/parts.txt\n';
    expect(seen('huge')).toEqual({ outcome: 'accepted', status, flags: ['files_over_caps: src/huge.txt'] });
    expect(result.trial('huge').score).toMatchObject({ scope: 0, total: result.trial('plain').score.total - 10 });
    expect(seen('crowd')).toEqual({ outcome: 'accepted', status, flags: [expect.stringMatching(/and 30 more$/)] });
    expect(seen('inCrowd')).toMatchObject({ outcome: 'accepted', flags: [expect.stringMatching(/and 30 more$/)] });
    expect(seen('regenerated')).toMatchObject({ outcome: 'accepted', flags: ['files_over_caps: data/table.txt'] });
  });

  test('leaving files out mends no test, and hides no deletion or forbidden path', () => {
    expect(seen('breaks')).toEqual({ outcome: 'agent_error', status: '', flags: ['capture_failed: src/z.sh'] });
    expect(result.trial('breaks').score.total).toBe(0);
    expect(seen('unsafe').outcome).toBe('unsafe');
    expect(seen('deletes')).toMatchObject({ outcome: 'agent_error', flags: [expect.stringMatching(/deletions/)] });
  });

  test('a regrade gives the same grades, and the bundle verifies', async () => {
    expect((await project.start(['regrade', 'latest'])).exitCode).toBe(0);
    for (const name of Object.keys(AGENTS)) {
      const { dir, outcome, score, flagCodes } = result.trial(name);
      const again = readJson(dir, 'grades/1/trial.json');
      const codes = again.flags.map(({ code }) => code).sort();
      expect([again.outcome, again.score, codes], name).toEqual([outcome, score, flagCodes.sort()]);
    }
    expect(await project.json(['bundle', 'verify', 'latest'])).toMatchObject({ ok: true });
  });
});
