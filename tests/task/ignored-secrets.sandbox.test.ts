import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { writeTask as writeDraft } from '../../src/authoring/write.js';
import { ContentReader } from '../../src/bundle/content.js';
import { storedTaskFolders } from '../../src/bundle/inputs.js';
import { storeTasks } from '../../src/bundle/store-tasks.js';
import { FolderWriter } from '../../src/bundle/writer.js';
import { SecretMask } from '../../src/common/secrets.js';
import { isolatedGitEnv } from '../../src/repo/git-process.js';
import { loadTask } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { describeOn } from '../support/engines.js';
import { readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK, writeTask } from '../support/tasks.js';

const KEY = 'mine-alone';
const git = (cwd, ...args) => execFileSync('git', args, { cwd, env: isolatedGitEnv(), stdio: 'ignore' });
const foldersOf = (dir) => ({ tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') });

function project(repo, more = {}) {
  const dir = tempDir();
  writeTask(dir, 't', { ...ANSWER_TASK, repo, solution: null });
  return writeFiles(dir, more);
}
async function frozen(dir) {
  const task = await freezeTask(await loadTask(foldersOf(dir), 't'), tempDir());
  return { task, ...task, files: (await task.store.list(task.repo.commit)).map((file) => file.path) };
}

test('ignored files that may hold a secret stay out, and other ignored files stay in', async () => {
  const secret = {
    '.env': KEY,
    'conf/app.yml': 'db:\n  password: sesame\n',
    'conf/deploy': '9f8e7d6c5b4a9f8e7d6c5b4a\n',
    'conf/settings.local.json': '{}',
    'conf/site.py': "SECRET_KEY = 'open-sesame'\n",
  };
  const plain = { '.env.example': 'A=\n', 'lib/token.js': 'const token = next();\n', 'old.log': 'fine\n' };
  const rules = { '.gitignore': '.env*\n!.env.example\nconf/\nlib/\n*.log\n' };
  const dir = project({ ...rules, ...secret, ...plain });
  const { files, keptOut, digest } = await frozen(dir);
  expect([files.sort(), keptOut.sort()]).toEqual([Object.keys({ ...rules, ...plain }).sort(), Object.keys(secret)]);
  expect((await frozen(project({ ...rules, ...plain }))).digest).toBe(digest);

  appendFileSync(path.join(dir, 'tasks/t/task.yaml'), 'includeIgnored: [.env]\n');
  expect((await frozen(dir)).files).toContain('.env');
});

test('in a checkout, every ignored file stays out unless git tracks it, and its config starts nothing', async () => {
  const dir = project({ '.gitignore': '*.log\n.env\n', 'a.log': '', 'b.log': '', '.env': 'tracked', notes: '' });
  const repo = path.join(dir, 'tasks/t/repo');
  git(repo, 'init');
  git(repo, 'add', '-f', 'a.log', '.env');
  git(repo, 'update-index', '--index-version', '4');
  git(repo, 'config', 'core.fsmonitor', `touch ${dir}/ran`);
  writeFiles(repo, { '.git/info/exclude': 'notes\n' });
  expect((await frozen(dir)).files).toEqual(['.env', '.gitignore', 'a.log']);
  expect(existsSync(`${dir}/ran`)).toBe(false);
});

test("an enclosing repo's rules hold for the repo, the hidden files and the Dockerfile's folder", async () => {
  const dir = project(
    { '.env': KEY, 'test/fixture.key': 'not ignored', 'forced/.env': 'tracked' },
    {
      '.gitignore': 'tasks/\n/hidden-tests\n.env\n',
      'hidden-tests/t/files/.env': KEY,
      'tasks/t/Dockerfile': 'FROM scratch\n',
    },
  );
  appendFileSync(path.join(dir, 'tasks/t/task.yaml'), 'dockerfile: Dockerfile\n');
  git(dir, 'init');
  git(dir, 'add', '-f', 'tasks/t/repo/forced/.env');
  const { files, hiddenFiles, contextTar } = await frozen(dir);
  expect(files).toEqual(['forced/.env', 'test/fixture.key']);
  expect(hiddenFiles.map((file) => file.path)).toEqual(['hidden/check.sh']);
  expect(readText(contextTar)).toSatisfy((tar) => tar.includes('not ignored') && !tar.includes(KEY));
});

test("a bundle's copy opens whole, under rules that ignore its files", async () => {
  const { task } = await frozen(project({ '.env': KEY }, { 'hidden-tests/t/files/.env': KEY }));
  const runs = writeFiles(tempDir(), { '.gitignore': '.env\n' });
  await storeTasks(
    new FolderWriter(runs, new SecretMask()),
    [task],
    { tasks: [{ id: 't', classification: 'public' }] },
    runs,
  );
  const { tasks } = await storedTaskFolders(runs, 't', new ContentReader(), runs);
  expect(await frozen(path.dirname(tasks))).toMatchObject({ digest: task.digest, files: ['.env'], keptOut: [] });
});

test('an imported task holds all its files, and has the digest that it has under no rules', async () => {
  const imported = async (rules) => {
    const dir = writeFiles(tempDir(), { '.gitignore': rules });
    const repo = [{ path: 'test/[a] (1).key', content: KEY }];
    const hiddenFiles = [{ path: '.env', content: KEY }];
    const draft = { id: 't', prompt: 'Go.', settings: ANSWER_TASK.spec, repo, hiddenFiles, solution: null };
    await writeDraft(foldersOf(dir), draft);
    return frozen(dir);
  };
  expect(await imported('*.key\n.env\n')).toMatchObject({ keptOut: [], digest: (await imported('')).digest });
});

describeOn('bubblewrap', 'a run', () => {
  test('is regraded on the repo that its agents had, though a file of it is ignored by now', async () => {
    const repo = { ...ANSWER_TASK.repo, '.env': KEY };
    const { dir, run, start } = makeProject({
      tasks: { t: { ...ANSWER_TASK, repo } },
      config: { agents: { reference: {} } },
    });
    await run();
    writeFiles(dir, { '.gitignore': '.env\n' });
    const { exitCode, stderr } = await start(['regrade', 'latest']);
    expect(exitCode, stderr).toBe(0);
  });

  test('stores neither an ignored key, nor a printed password, nor one in a command', async () => {
    const repo = { ...ANSWER_TASK.repo, '.gitignore': '.env\n', '.env': `A=${KEY}\n`, 'dev.key': KEY };
    const script = 'cat .env dev.key; printf "postgres://app:%s%s@db/x" mine -alone; echo 42 > answer.txt';
    const agents = { mine: sh(`HF_PASSWORD=${KEY} true; ${script}`) };
    const { run } = makeProject({ tasks: { t: { ...ANSWER_TASK, repo } }, config: { agents } });
    const env = { XDG_CONFIG_HOME: writeFiles(tempDir(), { 'git/ignore': '*.key\n' }), GIT_CONFIG_GLOBAL: '/dev/null' };
    const { runDir, trial, stderr } = await run([], { env });
    expect(trial('mine').outcome).toBe('accepted');
    expect(stderr).toContain('leaves out 2 files that git ignores: .env, dev.key');
    expect(readText(trial('mine').dir, 'stdout.log')).toBe('postgres://app:[secret]@db/x');
    const stored = readdirSync(runDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const leaks = stored.filter(({ parentPath, name }) => readFileSync(path.join(parentPath, name)).includes(KEY));
    expect(leaks.map(({ name }) => name)).toEqual([]);
  });
});
