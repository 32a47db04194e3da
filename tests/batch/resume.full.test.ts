// Nothing is lost, and nothing is done twice.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readJson, readJsonLines, readText, readUnpacked } from '../support/files.js';
import { leftoversOf, processesWith, uniqueSeconds } from '../support/leftovers.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';
import { eventually, printed } from '../support/waiting.js';

const SOLVE = 'echo 42 > answer.txt';
const essence = ({ trials }) =>
  trials
    .map(({ id, outcome, tests, dir }) => ({ id, outcome, tests, patch: readText(dir, 'changes.patch') }))
    .sort((a, b) => a.id.localeCompare(b.id));
const recordsIn = (runDir) =>
  new Map(
    (existsSync(`${runDir}/trials`) ? readdirSync(`${runDir}/trials`) : [])
      .filter((id) => existsSync(`${runDir}/trials/${id}/trial.json`))
      .map((id) => [id, readText(runDir, 'trials', id, 'trial.json')]),
  );

describeOn('bubblewrap', 'resume', (engine) => {
  // These four mostly wait, so they wait together.
  test.concurrent(
    'a batch that is killed at 20 seeded moments ends as an undisturbed one does',
    { timeout: 600_000 },
    async () => {
      const seconds = uniqueSeconds();
      // Each takes long enough that 20 short lives cannot finish the plan.
      const agents = {
        right: sh(`sleep ${seconds} & sleep 0.3; ${SOLVE}`),
        wrong: sh('sleep 0.3; echo 41 > answer.txt; rm notes.txt'),
        crashes: sh(`sleep 0.3; ${SOLVE}; exit 3`),
      };
      const settings = { engine, tasks: { one: ANSWER_TASK, two: ANSWER_TASK }, config: { agents, repeat: 8 } };
      const project = makeProject(settings);

      const pids = [];
      const finished = new Map();
      let runDir;
      for (const [life, delayMs] of fc
        .sample(fc.noBias(fc.integer({ min: 0, max: 900 })), { seed: 5, numRuns: 20 })
        .entries()) {
        const child = project.start(life === 0 ? ['run'] : ['resume', 'latest']);
        pids.push(child.pid);
        // Every fifth is killed while it is still getting ready.
        if (life % 5 !== 4) runDir = /into (.*)/.exec(await printed(child, 'Running '))[1];
        await sleep(delayMs);
        child.kill('SIGKILL');
        expect((await child).signal).toBe('SIGKILL');
        for (const [id, record] of recordsIn(runDir)) if (!finished.has(id)) finished.set(id, record);
        // From here on, only the bundle has the tasks.
        for (const folder of ['tasks', 'hidden-tests'])
          rmSync(path.join(project.dir, folder), { recursive: true, force: true });
      }
      const [resumed, undisturbed] = await Promise.all([
        project.json(['resume', 'latest']),
        makeProject(settings).run(['--concurrency', '2']),
      ]);

      expect(resumed.exitCode).toBe(0);
      expect(resumed.trials).toHaveLength(48);
      expect(essence(resumed)).toEqual(essence(undisturbed));
      expect(readdirSync(path.join(runDir, 'trials'))).toHaveLength(48);
      expect(resumed.trials.filter(({ attempt }) => attempt !== 1)).toEqual([]);
      expect(new Map([...recordsIn(runDir)].filter(([id]) => finished.has(id)))).toEqual(finished);
      expect(readdirSync(runDir).filter((name) => name.startsWith('.'))).toEqual([]);
      for (const cwd of [runDir, ...resumed.trials.map(({ dir }) => dir)])
        execFileSync('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], { cwd });
      expect(processesWith(seconds)).toEqual([]);
      for (const pid of pids) await eventually(async () => (await leftoversOf(pid, engine)).length === 0);
    },
  );

  test.concurrent('two processes share a run, and neither takes a trial of the other', async () => {
    const project = makeProject({ config: { agents: { mine: sh(`sleep 0.5; ${SOLVE}`) }, repeat: 20 } });
    const first = project.start(['run', '--json']);
    await printed(first, 'Running ');
    const [second, { exitCode }] = await Promise.all([project.json(['resume', 'latest']), first]);

    const ends = readJsonLines(second.runDir, 'run.log').filter(({ msg }) => msg === 'trial ended');
    expect([exitCode, second.exitCode]).toEqual([0, 0]);
    expect(ends.map(({ trial }) => trial).sort()).toEqual(second.trials.map(({ id }) => id).sort());
    expect(new Set(ends.map(({ pid }) => pid)).size).toBe(2);
    expect(second.trials.filter(({ dir }) => existsSync(path.join(dir, 'attempts')))).toEqual([]);
  });

  test.concurrent('an interrupted trial runs again and is kept, unless the inputs have changed', async () => {
    const project = makeProject({ config: { agents: { mine: sh(`sleep 3.01; ${SOLVE}`) } } });
    const child = project.start(['run', '--json']);
    await eventually(() => processesWith('sleep\x003.01').length > 0);
    child.kill('SIGTERM');
    const { runDir } = JSON.parse((await child).stdout);

    const tasks = path.join(runDir, 'inputs/synthetic/tasks.tar.gz');
    const original = readFileSync(tasks);
    writeFileSync(tasks, gzipSync(Buffer.from(readUnpacked(tasks).replace('Write 42', 'Write 43'), 'latin1')));
    expect(await project.json(['resume', runDir])).toMatchObject({
      exitCode: 2,
      error: expect.stringContaining('have changed since the run began'),
    });
    writeFileSync(tasks, original);

    const trial = (await project.json(['resume', runDir])).trial('mine');
    expect(trial).toMatchObject({ outcome: 'accepted', attempt: 1 });
    expect(readJson(trial.dir, 'attempts/1/trial.json').outcome).toBe('interrupted');
    expect((await project.json(['resume', runDir])).trial('mine').endedAt).toBe(trial.endedAt);
    execFileSync('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], { cwd: runDir });

    // Sealing again must not vouch for a trial that was changed along with its sums.
    const sealed = readText(runDir, 'SHA256SUMS');
    writeFileSync(
      path.join(trial.dir, 'SHA256SUMS'),
      readText(trial.dir, 'SHA256SUMS').replace(/^.*changes.patch\n/m, ''),
    );
    await project.json(['resume', runDir]);
    expect(readText(runDir, 'SHA256SUMS')).toBe(sealed);
  });

  test.concurrent('--until stops with every setup on the same tasks, and says what is left', async () => {
    const agents = { a: sh(`sleep 0.5; ${SOLVE}`), b: sh('sleep 0.5') };
    const project = makeProject({ config: { agents, repeat: 100 } });
    const until = new Date(Date.now() + 25_000);
    const { trials, exitCode, stderr } = await project.run(['--until', until.toISOString()]);

    const counted = (name) => trials.filter(({ agent, score }) => agent === name && score !== null).length;
    expect(counted('a')).toBeGreaterThan(0);
    // A round that the deadline cuts short can leave one task half done.
    expect(Math.abs(counted('a') - counted('b'))).toBeLessThanOrEqual(2);
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/stopped in time for[^]*trials did not finish/)]);
  });

  test('at most `concurrency` agents work at once, while the next sandbox is prepared', async () => {
    const { trials } = await makeProject({
      config: { agents: { mine: sh(`sleep 1; ${SOLVE}`) }, repeat: 6, concurrency: 2 },
    }).run();
    const spans = trials.map(({ dir, startedAt }) => {
      const timeOf = (wanted) => readJsonLines(dir, 'events.jsonl').find(({ type }) => type === wanted).time;
      return { startedAt, from: timeOf('agent_started'), to: timeOf('agent_ended') };
    });
    expect(
      Math.max(...spans.map(({ from }) => spans.filter((other) => other.from <= from && from < other.to).length)),
    ).toBe(2);
    const firstEnd = spans.map(({ to }) => to).sort()[0];
    expect(spans.filter(({ startedAt }) => startedAt < firstEnd)).toHaveLength(4);
  });
});
