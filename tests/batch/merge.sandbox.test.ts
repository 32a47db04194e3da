import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { mergeRuns } from '../../src/batch/merge.js';
import { resumeRun } from '../../src/batch/run.js';
import { resumeOnSlurm } from '../../src/batch/slurm/slurm.js';
import { sha256 } from '../../src/common/text.js';
import { describeOn } from '../support/engines.js';
import { readJson, readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { pemKeys } from '../support/stored-runs.js';
import { ANSWER_TASK } from '../support/tasks.js';

const shell = (script, cwd) => execFileSync('sh', ['-ec', script], { cwd, encoding: 'utf8' });
const fingerprint = (dir) => shell('find . -type f | sort | xargs sha256sum', dir);

function copyOf(runDir) {
  const copy = path.join(tempDir(), 'run');
  cpSync(runDir, copy, { recursive: true });
  return copy;
}

/** A copy of a shard, as if it had been started with something else. */
function variantOf(runDir, change) {
  const copy = copyOf(runDir);
  const [before, run] = [readText(copy, 'run.json'), readJson(copy, 'run.json')];
  change(run);
  const after = JSON.stringify(run);
  const sums = readText(copy, 'SHA256SUMS').replace(sha256(before), sha256(after));
  return writeFiles(copy, { 'run.json': after, SHA256SUMS: sums });
}

describeOn('bubblewrap', 'merge', (engine) => {
  let project, one, two;
  beforeAll(async () => {
    const settings = {
      engine,
      tasks: { a: ANSWER_TASK, b: ANSWER_TASK },
      config: { agents: { solver: sh('echo 42 > answer.txt'), noop: {} } },
    };
    // Each shard has its own folders and seed, as it would on its own machine.
    project = makeProject(settings);
    one = (await project.run(['--shard', '1/2', '--seed', '1'])).runDir;
    two = (await makeProject(settings).run(['--shard', '2/2', '--seed', '2'])).runDir;
  });

  const expectRefusal = async (runDirs, message) => {
    const runs = path.join(tempDir(), 'runs');
    await expect(mergeRuns(runDirs, runs)).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(message),
    });
    expect(existsSync(runs)).toBe(false);
  };

  it('makes one whole, sealed and private bundle, and leaves the shards alone', async () => {
    const before = [one, two].map(fingerprint);
    const merged = await project.json(['merge', path.basename(one), two]);
    expect(merged.exitCode, merged.stderr).toBe(0);
    expect(merged.trials.map(({ id, outcome }) => `${id} ${outcome}`)).toEqual([
      ...['a__solver__1 accepted', 'b__solver__1 accepted'],
      ...['a__noop__1 rejected', 'b__noop__1 rejected'],
    ]);
    expect((await project.json(['show', 'latest'])).trials).toEqual(merged.trials);
    expect(readJson(merged.runDir, 'run.json')).toMatchObject({
      shard: null,
      mergedFrom: [{ id: path.basename(one) }, { id: path.basename(two) }],
    });
    shell('for dir in . trials/*; do (cd "$dir" && sha256sum --check --quiet SHA256SUMS); done', merged.runDir);
    expect(readText(merged.runDir, 'SHA256SUMS').match(/trials\//g)).toHaveLength(4);
    expect(shell('find . -perm /077', merged.runDir)).toBe('');
    expect([one, two].map(fingerprint)).toEqual(before);
  });

  it('of an imported shard is imported too, so its config neither signs nor runs', async () => {
    const theirs = variantOf(two, (run) => (run.config.signing = { key: pemKeys().key }));
    writeFiles(theirs, { 'imported.json': '{}' });
    const { runDir, problems } = await mergeRuns([theirs], tempDir());
    expect([problems, existsSync(path.join(runDir, 'signatures'))]).toEqual([[], false]);
    await expect(resumeRun(runDir)).rejects.toThrow('was imported');
    await expect(resumeOnSlurm(runDir, {})).rejects.toThrow('was imported');
  });

  it('names a missing shard, whose trials resume then runs', async () => {
    const partial = await project.json(['bundle', 'merge', two]);
    expect(partial.stderr).toContain('Missing shards: 1/2.');
    expect(partial.exitCode).toBe(1);
    const resumed = await project.json(['resume', partial.runDir]);
    expect(resumed.exitCode, resumed.stderr).toBe(0);
    expect(resumed.trials).toHaveLength(4);
    expect(resumed.trials).toEqual(expect.arrayContaining(partial.trials));
    await expectRefusal([resumed.runDir, one], /has one result in .* and another in/);
  });

  it('takes a late shard into an earlier merge, and a copy of a shard only once', async () => {
    const early = await mergeRuns([one], tempDir());
    const whole = await mergeRuns([early.runDir, two, copyOf(two)], tempDir());
    expect(whole.trials).toHaveLength(4);
    expect(whole.missingShards).toEqual([]);
  });

  it('warns when the shards ran on different engines', async () => {
    const other = variantOf(two, (run) => (run.engine.name = 'docker'));
    const { warnings } = await mergeRuns([one, other], tempDir());
    expect(warnings).toEqual(['The shards had different engines: bubblewrap, docker.']);
  });

  it.each([
    ['config', (run) => (run.config.budget.turns = 3), /differ in config\.budget\.turns/],
    ['task', (run) => (run.tasks[0].digest = 'other'), /differ in tasks\.a\.digest/],
    ['plan', (run) => (run.plan = run.plan.filter(({ task }) => task === 'b')), /differ in plan/],
    ['split', (run) => (run.shard.count = 3), /split in 2 and in 3/],
  ])('refuses a shard with another %s', (_, change, message) => expectRefusal([one, variantOf(two, change)], message));

  it.each([
    ['a changed patch', (dir) => appendFileSync(`${dir}/trials/b__solver__1/changes.patch`, 'x'), /patch has changed/],
    [
      'a changed input',
      (dir) => appendFileSync(`${dir}/inputs/synthetic/tasks.tar.gz`, 'x'),
      /tasks\.tar\.gz has changed/,
    ],
    ['an added input', (dir) => writeFiles(dir, { 'inputs/hidden-tests/a/files/x': '' }), /files\/x is not in its/],
    ['a lost log', (dir) => rmSync(`${dir}/trials/b__noop__1/stdout.log`), /stdout\.log is missing/],
    ['no sums', (dir) => rmSync(`${dir}/SHA256SUMS`), /run\.json is not in its SHA256SUMS/],
    ['a link', (dir) => symlinkSync(tempDir(), `${dir}/trials/b__noop__1/more`), /more is a link/],
    ['trials at work', (dir) => writeFiles(dir, { '.claims/a__noop__1.1': '' }), /is being worked on/],
  ])('refuses a shard with %s', async (_, damage, message) => {
    const copy = copyOf(two);
    damage(copy);
    await expectRefusal([one, copy], message);
  });
});
