import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { ContentReader } from '../../src/bundle/content.js';
import { readPrompt, storedTaskFolders } from '../../src/bundle/inputs.js';
import { goesWith } from '../../src/bundle/prune-record.js';
import { storeTasks } from '../../src/bundle/store-tasks.js';
import { FolderWriter } from '../../src/bundle/writer.js';
import { SecretMask } from '../../src/common/secrets.js';
import { loadTask, loadTasks } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { ROOT, tempDir, writeFiles } from '../support/files.js';
import { makeKey } from '../support/keys.js';
import { ANSWER_TASK, writeSnapshotTasks, writeTask } from '../support/tasks.js';

const { spec, repo, hidden, solution } = ANSWER_TASK;
const LARGER = { ...repo, a: 'a\n', b: 'b\r\n', c: 'c\n', d: 'd\n', e: 'e\n', f: 'f\n', place: 'a file' };
const key = await makeKey();
let tasks, run;

beforeAll(async () => {
  const dir = tempDir();
  writeTask(dir, 'first', { ...ANSWER_TASK, repo: LARGER });
  const rest = { ...LARGER };
  delete rest.place;
  writeTask(dir, 'later', { ...ANSWER_TASK, repo: { ...rest, b: 'B\r\n', 'place/inner': Buffer.from([0, 1, 255]) } });
  writeTask(dir, 'secret', { ...ANSWER_TASK, repo: LARGER, spec: { ...spec, classification: 'internal' } });
  const mined = (answer) => ({ spec, start: { 'answer.txt': answer }, hidden: Object.keys(hidden) });
  writeSnapshotTasks(dir, { ...repo, ...solution, ...hidden }, { one: mined('1\n'), two: mined('2\n') });
  writeFiles(dir, { 'hidden-tests/two/files/hidden/check.sh': 'false\n' });
  const sources = await loadTasks({ tasks: `${dir}/tasks`, hiddenTests: `${dir}/hidden-tests` });
  tasks = await Promise.all(sources.map((source) => freezeTask(source, tempDir())));
  run = { tasks: tasks.map((task) => ({ id: task.id, classification: task.spec.classification })), plan: [] };
});

describe.each([
  ['plain', []],
  ['encrypted', [key.recipient]],
])('%s', (_, recipients) => {
  async function night(runs, id, to = recipients) {
    const writer = new FolderWriter(path.join(runs, id), new SecretMask(), to);
    await storeTasks(writer, tasks, run, runs);
    await writer.seal('run.json', {});
    execFileSync('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], { cwd: writer.dir });
    const files = readdirSync(writer.dir, { recursive: true }).filter((file) => file.includes('.tar.gz'));
    return { dir: writer.dir, files, inodes: files.map((file) => statSync(path.join(writer.dir, file)).ino) };
  }

  it('stores each repo of a class once, and a later night shares all and outlives the first', async () => {
    const runs = tempDir();
    const [first, second] = [await night(runs, '1'), await night(runs, '2')];
    expect(first.files.map((file) => path.basename(path.dirname(file)))).toEqual([
      ...['internal', 'internal'],
      ...['synthetic', 'synthetic', 'synthetic'],
    ]);
    expect(second.inodes).toEqual(first.inodes);
    const other = await night(runs, '3', [(await makeKey()).recipient]);
    expect(other.inodes.filter((inode) => first.inodes.includes(inode))).toEqual([]);

    rmSync(first.dir, { recursive: true });
    const [content, scratch] = [await ContentReader.open(key.file), tempDir()];
    for (const { id, digest } of tasks) {
      const stored = await loadTask(await storedTaskFolders(second.dir, id, content, scratch), id);
      expect((await freezeTask(stored, tempDir())).digest, id).toBe(digest);
    }
  });

  it('shares no file that is damaged', async () => {
    const runs = tempDir();
    const first = await night(runs, '1');
    const file = path.join(
      first.dir,
      first.files.find((name) => name.includes('synthetic/tasks')),
    );
    writeFileSync(file, readFileSync(file).reverse());
    expect((await night(runs, '2')).inodes.filter((inode) => !first.inodes.includes(inode))).toHaveLength(1);
    const content = await ContentReader.open(key.file);
    await expect(storedTaskFolders(first.dir, 'one', content, tempDir())).rejects.toThrow(
      /tasks\.tar\.gz[^]*Restore it/,
    );
  });
});

it("prunes the files of a task's class, in regrades too, and no others", () => {
  const files = [
    'inputs/internal/tasks.tar.gz',
    'grades/2/inputs/internal/ab.tar.gz.age',
    'inputs/synthetic/ab.tar.gz',
  ];
  expect(files.map(goesWith(new Set(['secret']), run))).toEqual([true, true, false]);
});

it('still reads the one archive for each task that format 1 has when it is encrypted', async () => {
  const dir = writeFiles(tempDir(), { 'inputs/tasks/answer/task.tar': '' });
  const archive = path.join(dir, 'inputs/tasks/answer/task.tar');
  execFileSync('tar', ['-cf', archive, '-C', path.join(ROOT, 'tests/fixtures/bundles/format-1'), 'inputs']);
  const { prompt } = await loadTask(await storedTaskFolders(dir, 'answer', new ContentReader(), tempDir()), 'answer');
  expect([prompt, await readPrompt(archive, 'answer', new ContentReader())]).toEqual([
    ANSWER_TASK.prompt,
    `${prompt}\n`,
  ]);
});
