import { expect, it, onTestFinished } from 'vitest';
import { VerifierPool } from '../../src/grading/verifier-pool.js';
import { Verifier } from '../../src/grading/verifier.js';
import { openEngine } from '../../src/sandbox/engines.js';
import { prepareRuntime } from '../../src/sandbox/runtime.js';
import { loadTask } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { describeOn } from '../support/engines.js';
import { tempDir } from '../support/files.js';
import { makeProject } from '../support/project.js';

const never = new AbortController().signal;

async function open(name) {
  const { dir } = makeProject();
  const source = await loadTask({ tasks: `${dir}/tasks`, hiddenTests: `${dir}/hidden-tests` }, 'answer');
  const [task, engine] = [await freezeTask(source, tempDir()), await openEngine(name)];
  const limits = { cpus: 1, memoryBytes: 2 ** 30, processes: 100, diskBytes: 2 ** 26 };
  const spec = { engine, limits, runtime: await prepareRuntime(), image: await engine.image(undefined), hide: [] };
  return { task, spec };
}

describeOn('bubblewrap', 'a verifier that must give way', (name) => {
  it('gives no result for the command that was stopped, and runs the next as usual', async () => {
    const { task, spec } = await open(name);
    const yielding = new AbortController();
    const signals = [yielding.signal, never];
    const verifier = new Verifier(spec, task, task.store, never, { attempt: (command) => command(signals.shift()) });
    onTestFinished(() => verifier.close());

    setTimeout(() => yielding.abort(), 500);
    await expect(verifier.run('sleep 3600', task.repo.commit, 3_600_000)).rejects.toThrow(/aborted/);
    expect(await verifier.run('cat answer.txt', task.repo.commit, 600_000)).toMatchObject({
      failure: null,
      exitCode: 0,
    });
  });
});

describeOn('bubblewrap', 'a verifier that uses a build again', (name) => {
  it('keeps nothing else, and dates only the changed files anew', async () => {
    const { task, spec } = await open(name);
    const verifier = new Verifier(spec, task, task.store, never);
    onTestFinished(() => verifier.close());
    const commitWith = (text) =>
      task.store.commit(task.repo.commit, () => ({
        put: [
          { path: 'edited', mode: '100644', blob: Buffer.from(text) },
          { path: '__pycache__', mode: '120000', blob: Buffer.from('/tmp') },
        ],
      }));
    const run = async (command, text, reusesBuild) =>
      String((await verifier.run(command, await commitWith(text), 600_000, { reusesBuild })).log);
    const look =
      'find . /tmp ~ -name .git -prune -o -type f \\( -name "left*" -o -newer target/debug/left \\) -print | sort';

    await run(
      'touch left /tmp/left ~/left; mkdir -p target/debug; touch target/left-report; touch target/debug/left',
      'a',
      false,
    );
    expect(await run(look, 'b', true)).toBe('./edited\n./target/debug/left\n');
    expect(await run('ls -d target 2>/dev/null', 'b', false)).toBe('');
  });

  it("gives the first build its own time, keeps it through an endless loop, and runs another task's files on it", async () => {
    const [{ task, spec }, { task: other }] = [await open(name), await open(name)];
    const pool = new VerifierPool({ spec, task, store: task.store, signal: never }, 'from the last build');
    onTestFinished(() => pool.close());
    const run = (command) => pool.run(command, task.repo.commit, 100, { firstBuildMs: 600_000 });
    expect(await run('sleep 0.3; mkdir -p target/debug; echo built >target/debug/a')).toMatchObject({ exitCode: 0 });
    expect(await run('sleep 3600')).toMatchObject({ failure: 'timeout' });

    const put = [{ path: 'own', mode: '100644', blob: Buffer.from('other') }];
    const commit = await other.store.commit(other.repo.commit, () => ({ put }));
    const { log } = await pool.run('cat target/debug/a own', commit, 600_000, { of: other });
    expect(String(log)).toBe('built\nother');
    expect(pool.suits({ spec })).toBe(true);
    expect(pool.suits({ spec: { ...spec, dependencies: { id: 'other' } } })).toBe(false);
  });
});
