import { expect, onTestFinished, test } from 'vitest';
import { openEngine } from '../../src/sandbox/engines.js';
import { newResourceName } from '../../src/common/ownership.js';
import { describeOn } from '../support/engines.js';
import { daemonOf } from '../support/leftovers.js';

describeOn(['docker', 'podman'], 'the end of a container', (engineName) => {
  async function launch(argv) {
    const engine = await openEngine(engineName);
    const limits = { cpus: 1, memoryBytes: 2 ** 28, processes: 50, diskBytes: 2 ** 20 };
    const name = newResourceName();
    const image = await engine.image(undefined);
    const instance = await engine.launch({ name, image, limits, argv, mounts: [], scratch: [], hide: [] });
    onTestFinished(() => instance.remove());
    return { name, instance };
  }

  test('is not the doing of what ran in it, even while its removal is still under way', async () => {
    const { name, instance } = await launch(['sleep', '600']);
    const removed = daemonOf(engineName).getContainer(name).remove({ force: true });
    const postmortem = await instance.exited.then(() => instance.postmortem());
    await removed;
    expect(postmortem.engineFailed).toBe(true);
  });

  test('is no fault of the engine if what ran in it killed itself', async () => {
    const { instance } = await launch(['sh', '-c', 'kill -9 $$']);
    await instance.exited;
    expect((await instance.postmortem()).engineFailed).toBe(false);
  });
});
