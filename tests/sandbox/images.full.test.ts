import { expect, inject, test } from 'vitest';
import { describeIfPresent } from '../support/engines.js';
import { readJson } from '../support/files.js';
import { importBusybox, whyNoBusybox } from '../support/images.js';
import { daemonOf } from '../support/leftovers.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

const agents = { mine: sh('echo 42 > answer.txt') };

for (const engine of ['docker', 'podman']) {
  describeIfPresent(`images on ${engine}`, inject('absent')[engine] ?? whyNoBusybox, () => {
    const taskIn = (image) => ({ answer: { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, image } } });

    test('one with no C library, git or node runs a trial', async () => {
      const image = await importBusybox(daemonOf(engine), 'localhost/trialbox-test-busybox');
      const result = await makeProject({ engine, config: { agents }, tasks: taskIn(image) }).run();
      expect(result.trial('mine').outcome).toBe('accepted');
      expect(readJson(result.runDir, 'run.json').tasks[0].image).toEqual({
        name: image,
        id: expect.stringMatching(/^sha256:/),
      });
    });

    test('one that brings a writable volume is refused', async () => {
      const image = await importBusybox(daemonOf(engine), 'localhost/trialbox-test-volume', 'VOLUME /data');
      const result = await makeProject({ engine, config: { agents }, tasks: taskIn(image) }).run();
      expect([result.exitCode, result.error]).toEqual([
        1,
        expect.stringContaining('writable-paths: also writable: /data'),
      ]);
    });

    test('sandbox.runtime reaches the daemon, and an unknown one is refused', async () => {
      const withRuntime = (runtime) => makeProject({ engine, config: { agents, sandbox: { runtime } } }).run();
      expect((await withRuntime('runc')).trial('mine').outcome).toBe('accepted');
      expect((await withRuntime('runk')).error).toMatch(/no runtime "runk".*Did you mean "run\w+"/);
    });
  });
}
