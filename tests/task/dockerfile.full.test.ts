import { randomUUID } from 'node:crypto';
import { rmSync, symlinkSync, utimesSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { connectDaemon } from '../../src/sandbox/daemon.js';
import { defaultImageName } from '../../src/sandbox/images.js';
import { readBuildContext, stepThatFetches } from '../../src/task/dockerfile.js';
import { describeOn } from '../support/engines.js';
import { readJson, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

test.each([
  'ADD https://files.test/a /a',
  'add --chown=1:1 $URL /a',
  'AD\\\r\n# comment\nD ["http\\u003a//files.test/a", "/a"]',
  'ONBUILD ADD git@files.test:a.git /a',
  'RUN --network=host true',
])('%j may fetch', (step) => expect(stepThatFetches(`FROM base\n${step}\n`)).toBeDefined());

test('local steps do not', () => {
  const steps = 'FROM base:1\nADD --chown=1:1 a.tar /a\n# ADD https://files.test/a /a\nRUN echo \\\n  ADD network: x\n';
  expect(stepThatFetches(steps)).toBeUndefined();
});

test("a context holds no CA file, no hidden test and nothing from outside the task's folder", async () => {
  const outside = writeFiles(tempDir(), { Dockerfile: 'FROM outside\n' });
  const dir = writeFiles(tempDir(), {
    'env/Dockerfile': 'FROM base\n',
    'env/ca.pem': 'CERTIFICATE',
    'env/hidden/a': '',
  });
  symlinkSync(outside, `${dir}/env/link`);
  const read = (dockerfile, hiddenDir) =>
    readBuildContext({ dir, hiddenDir, spec: { dockerfile, setup: { caFile: 'env/ca.pem' } } });
  const { archive, digest } = await read('env/Dockerfile');
  expect(archive.toString()).not.toMatch(/CERTIFICATE|FROM outside/);
  utimesSync(`${dir}/env/Dockerfile`, 1, 1);
  expect((await read('env/Dockerfile')).digest).toBe(digest);
  await expect(read('env/link/Dockerfile')).rejects.toThrow('leads out');
  await expect(read('env/Dockerfile', `${dir}/env/hidden`)).rejects.toThrow('The hidden tests');
  await expect(read('env/Missing')).rejects.toThrow('is missing');
});

function projectWith(engine, steps) {
  const tests = { format: 'exit-code', hidden: 'cmp answer.txt /wanted' };
  const task = { ...ANSWER_TASK, spec: { dockerfile: 'mon décor/Containerfile', tests } };
  const project = makeProject({
    engine,
    tasks: { built: task },
    config: { agents: { copier: sh('cat $WANTED > answer.txt') } },
  });
  const Containerfile = `\uFEFFFROM ${defaultImageName()}\r\n${steps.join('\r\n')}\r\n`;
  writeFiles(`${project.dir}/tasks/built/mon décor`, { Containerfile, wanted: '42\n', unique: randomUUID() });
  return project;
}

describeOn(['docker', 'podman'], 'a Dockerfile', (engine) => {
  test('is built once for a run, and again from the bundle', async () => {
    const project = projectWith(engine, ['COPY wanted /wanted', 'ENV WANTED=/wanted']);
    const run = await project.run();
    expect([run.trial('copier').outcome, run.stderr.match(/Building/g)]).toEqual(['accepted', ['Building']]);

    const image = (await connectDaemon(engine)).api.getImage(readJson(run.runDir, 'run.json').tasks[0].image.name);
    await image.remove();
    onTestFinished(() => image.remove());
    for (const dir of [run.trial('copier').dir, `${project.dir}/tasks`]) rmSync(dir, { recursive: true });
    const resumed = await project.json(['resume', 'latest']);
    expect([resumed.trial('copier').outcome, resumed.stderr]).toEqual([
      'accepted',
      expect.stringContaining('Building'),
    ]);
  });

  test('has no network, and a failure shows its last lines', async () => {
    const { exitCode, stderr } = await projectWith(engine, [
      'RUN echo routes=$(tail -n +2 /proc/net/route | wc -l); false',
    ]).start(['run']);
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/does not build[^]*routes=0[^]*dockerfileNetwork/)]);
  });
});

describeOn('bubblewrap', 'a Dockerfile', (engine) => {
  test('is refused', async () => {
    const { exitCode, stderr } = await projectWith(engine, []).start(['run']);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('bubblewrap cannot build')]);
  });
});
