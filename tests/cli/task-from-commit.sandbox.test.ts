import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { describeOn } from '../support/engines.js';
import { readText, tempDir, writeFiles } from '../support/files.js';
import { makeHistory } from '../support/history.js';
import { makeProject } from '../support/project.js';
import { PYTHON_TASK } from '../support/tasks.js';

const TEST = PYTHON_TASK.hidden['hidden/test_add.py'];
const FIX = { ...PYTHON_TASK.solution, 'tests/test_add.py': TEST };
const PICTURE = Buffer.from([0, 255, 13, 10, 1]);
const sumsOf = (dir) => execFileSync('sh', ['-c', 'find . -type f -exec cksum {} + | sort'], { cwd: dir }).toString();
const filesIn = (...parts) =>
  execFileSync('find', ['.', '!', '-type', 'd', '-printf', '%P\\n'], { cwd: path.join(...parts) })
    .toString()
    .trim()
    .split('\n')
    .sort();

describeOn('bubblewrap', 'task from-commit, on a range', () => {
  let project, result, repo, fix, id, sums;
  const marks = tempDir();
  beforeAll(async () => {
    repo = makeHistory('café shop');
    const root = repo.commit('Start', {
      ...PYTHON_TASK.repo,
      '.gitattributes': '* filter=spy diff=spy\nkept.txt export-ignore\n',
      'kept.txt': 'one\r\ntwo\r\n',
      'old name.txt': 'Moved.\n',
      'tests/test_gone.py': '',
    });
    symlinkSync('../kept.txt', path.join(repo.dir, 'tests/link'));
    fix = repo.commit(
      'Sums come out as differences, which spoils every invoice (#12)\n\nSigned-off-by: Developer <developer@localhost>',
      {
        ...FIX,
        'kept.txt': 'one\r\nthree\r\n',
        'old name.txt': null,
        'nëw name.txt': 'Moved.\n',
        'logo.bin': PICTURE,
        'tests/test_gone.py': null,
        'tests/data/logo.bin': PICTURE,
        'CHANGELOG.md': 'add() adds.\n',
      },
    );
    repo.git('checkout', '-b', 'side');
    repo.commit('Only tests', { 'tests/test_more.py': TEST });
    repo.git('checkout', 'main');
    repo.commit('A change that its test does not need', { 'later.py': 'LATER = 1\n', 'tests/test_same.py': TEST });
    repo.git('merge', '--no-ff', 'side');
    repo.commit('No tests', { 'later.py': 'LATER = 2\n' });

    const spy = path.join(writeFiles(marks, { spy: `#!/bin/sh\ntouch ${marks}/ran\n` }), 'spy');
    chmodSync(spy, 0o755);
    for (const key of [
      'filter.spy.smudge',
      'filter.spy.clean',
      'diff.spy.textconv',
      'core.fsmonitor',
      'core.pager',
      'uploadpack.packObjectsHook',
    ])
      repo.git('config', key, spy);
    for (const hook of ['post-checkout', 'reference-transaction'])
      symlinkSync(spy, path.join(repo.dir, '.git/hooks', hook));
    writeFiles(repo.dir, { 'calc.py': 'not committed\n' });
    sums = sumsOf(repo.dir);
    project = makeProject({ tasks: {} });
    result = await project.json([
      'task',
      'from-commit',
      path.join(repo.dir, 'tests'),
      `${root}..main`,
      root,
      '--quick',
    ]);
    id = `café-shop-${fix.slice(0, 7)}`;
  }, 300_000);

  it('keeps the tasks that pass their check, and says why each other commit gave none', () => {
    expect(result.exitCode).toBe(1);
    expect(
      result.commits.map(({ status, reason }) => `${status}: ${reason?.replace(/[:,(].*/, '').trim()}`).sort(),
    ).toEqual([
      'made: undefined',
      'removed: its task fails the check',
      'skipped: it adds or changes no test',
      'skipped: it changes only tests and documents',
      'skipped: it has no parent to start from',
      'skipped: it is a merge',
    ]);
    expect(result.commits.find(({ commit }) => commit === fix)).toMatchObject({
      runner: 'unittest',
      warnings: [],
      check: { ok: true },
    });
    for (const folder of ['tasks', 'hidden-tests']) expect(readdirSync(path.join(project.dir, folder))).toEqual([id]);
  });

  it("gives the agent the parent's files and no history, and hides the commit's tests", () => {
    expect(filesIn(project.dir, 'tasks', id, 'repo')).toEqual(
      [...Object.keys(PYTHON_TASK.repo), '.gitattributes', 'kept.txt', 'old name.txt', 'tests/test_gone.py'].sort(),
    );
    expect(filesIn(project.dir, 'hidden-tests', id, 'files')).toEqual(['tests/data/logo.bin', 'tests/test_add.py']);
    expect(readText(project.dir, 'tasks', id, 'prompt.md')).toBe(
      'Sums come out as differences, which spoils every invoice\n',
    );
    expect(parse(readText(project.dir, 'tasks', id, 'task.yaml'))).toMatchObject({ classification: 'internal' });
  });

  it('puts all the rest in the fix, byte for byte', () => {
    const work = path.join(tempDir(), 'work');
    execFileSync('cp', ['-a', path.join(project.dir, 'tasks', id, 'repo'), work]);
    execFileSync('git', ['apply', path.join(project.dir, 'hidden-tests', id, 'solution.patch')], {
      cwd: work,
      stdio: 'pipe',
    });
    const committed = repo.git('ls-tree', '-rz', '--name-only', fix).split('\0').filter(Boolean);
    expect(filesIn(work)).toEqual(committed.filter((file) => !/test_add|data\//.test(file)).sort());
    expect([readText(work, 'kept.txt'), readFileSync(path.join(work, 'logo.bin'))]).toEqual([
      'one\r\nthree\r\n',
      PICTURE,
    ]);
  });

  it("changes nothing in the user's repo, and runs none of its programs", () => {
    expect(sumsOf(repo.dir)).toBe(sums);
    expect(existsSync(path.join(marks, 'ran'))).toBe(false);
  });
});

it('blocks a task on likely secrets, without showing them, until the user decides', async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const repo = makeHistory();
  repo.commit('Start', {
    ...PYTHON_TASK.repo,
    'deploy.sh': `\nTOKEN=${token}\n`,
    '.env': 'DB_PASSWORD=hunter2hunter2\n',
  });
  repo.commit('Fix add', FIX);
  const project = makeProject({ tasks: {} });
  const make = (...flags) => project.json(['task', 'from-commit', repo.dir, 'HEAD', '--no-check', ...flags]);

  const blocked = await make('--yes');
  expect([blocked.exitCode, blocked.commits[0].status]).toEqual([1, 'blocked']);
  expect(blocked.commits[0].secrets.map(({ file, line }) => `${file}:${line}`)).toEqual(['.env:1', 'deploy.sh:2']);
  expect(JSON.stringify(blocked)).not.toMatch(/ghp_|hunter2/);
  expect(readdirSync(project.dir)).toEqual(['trialbox.yaml']);

  expect((await make('--leave-out', '.env,*.sh', '--name', 'without')).exitCode).toBe(0);
  expect(filesIn(project.dir, 'tasks/without/repo')).toEqual(Object.keys(PYTHON_TASK.repo).sort());
  expect((await make('--allow-secrets', '--name', 'with')).exitCode).toBe(0);
  expect(readText(project.dir, 'tasks/with/repo/deploy.sh')).toContain(token);
});

it("takes a merge by name, leaves out the repo's own tasks and submodules, and obeys the user's settings", async () => {
  const repo = makeHistory();
  const project = makeProject({ dir: repo.dir });
  repo.commit('Start', { ...PYTHON_TASK.repo, 'tasks/worker.py': '', 'requirements.txt': 'six==1.15\n' });
  repo.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},vendor/lib`);
  repo.git('commit', '-m', 'Add a submodule');
  repo.git('checkout', '-b', 'side');
  repo.commit('Fix', { ...PYTHON_TASK.solution, 'requirements.txt': 'six==1.16\n' });
  repo.commit('Test', { "tests/test_it's.py": TEST });
  repo.git('checkout', 'main');
  repo.git('merge', '--no-ff', 'side', '-m', 'Merge pull request #3 from someone/side\n\nFix add by using a plus');
  writeFiles(repo.dir, { 'own.yaml': '\ufeffclassification: public\r\ntargetTime: 90s\r\n' });
  const make = (...flags) => project.json(['task', 'from-commit', '.', 'main', '--no-check', ...flags]);

  const { commits } = await make('--name', 'merged', '--settings', 'own.yaml', '--test-command', 'check {files}');
  expect(commits[0].warnings).toEqual([
    expect.stringContaining('may give the answer away'),
    expect.stringContaining('changes dependencies (requirements.txt)'),
    'submodules are left out: vendor/lib',
  ]);
  expect(filesIn(repo.dir, 'tasks/merged/repo').filter((file) => /tasks|hidden/.test(file))).toEqual([
    'tasks/worker.py',
  ]);
  expect(readText(repo.dir, 'tasks/merged/prompt.md')).toBe('Fix add by using a plus\n');
  const { classification, targetTime, tests } = parse(readText(repo.dir, 'tasks/merged/task.yaml'));
  expect([classification, targetTime, tests]).toEqual([
    'public',
    '90s',
    { format: 'exit-code', hidden: `check 'tests/test_it'\\''s.py'` },
  ]);

  await make('--name', 'newer', '--new-dependencies');
  expect(readText(repo.dir, 'tasks/newer/repo/requirements.txt')).toBe('six==1.16\n');
  expect(await make('--name', 'newer')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('exists already'),
  });
  expect(await project.json(['task', 'from-commit', '.', 'nope'])).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('no commit "nope"'),
  });
});

describeOn('bubblewrap', 'task from-commit, interrupted', () => {
  it('checks, when it is run again, the tasks that it left unchecked', async () => {
    const repo = makeHistory();
    const root = repo.commit('Start', { ...PYTHON_TASK.repo, ...PYTHON_TASK.solution });
    repo.commit('A change that its test does not need', { 'later.py': 'LATER = 1\n', 'tests/test_same.py': TEST });
    const project = makeProject({ tasks: {} });
    const args = ['task', 'from-commit', repo.dir, `${root}..main`, '--quick'];
    // With no engine to check on, it stops just where Ctrl-C would.
    const stopped = await project.start([...args, '--sandbox', 'docker'], {
      env: { DOCKER_HOST: `unix://${project.dir}/none` },
    });
    expect(stopped.stderr).toContain('are not checked');

    expect(await project.json(args)).toMatchObject({ exitCode: 1, commits: [{ status: 'removed' }] });
    expect(readdirSync(path.join(project.dir, 'tasks'))).toEqual([]);
  }, 300_000);
});
