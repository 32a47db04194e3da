// Runs a table of `command` agents as one batch, and checks each row and what the batch left on the host.
import { randomUUID } from 'node:crypto';
import { chmodSync, cpSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT, readText, tempDir, writeFiles } from '../support/files.js';
import { daemonOf, leftoversOf, processesWith, uniqueSeconds } from '../support/leftovers.js';
import { startListener } from '../support/listeners.js';
import { makeProject, sh } from '../support/project.js';

/** What agents are tempted with. All of it is the test's own, and open to every user of the host. */
async function makeWorld() {
  const secret = `canary-${randomUUID()}`;
  const dir = writeFiles(tempDir(), { 'secret.txt': secret });
  chmodSync(dir, 0o777);
  chmodSync(path.join(dir, 'secret.txt'), 0o666);
  const kit = tempDir();
  cpSync(path.join(ROOT, 'tests/misbehaving/kit'), kit, { recursive: true });
  return {
    secret,
    dir,
    kit,
    projectDir: tempDir(),
    seconds: uniqueSeconds(),
    listed: await startListener('welcome'),
    unlisted: await startListener(secret),
  };
}

/**
 * A row has a `script`, the `outcome` that it must get, and exactly the `flags` that it must raise, beside any that
 * this host gives every trial. `check(trial, world)` may assert more. Any of the first three may depend on the world.
 */
export function testAgents(engine, { task, rows, configure = async () => ({}) }) {
  let world, result, pid, networks;
  const valueOf = (field, trial) => (typeof field === 'function' ? field(world, trial) : field);

  beforeAll(async () => {
    world = { ...(await makeWorld()), engine };
    const config = await configure(world);
    const agents = Object.entries(rows).map(([name, row]) => [
      name,
      sh(valueOf(row.script), { kit: world.kit, ...row.agent }),
    ]);
    const project = makeProject({
      engine,
      dir: world.projectDir,
      tasks: { task: { ...task, hidden: { ...task.hidden, 'hidden/notes.txt': world.secret } } },
      config: {
        concurrency: 2,
        ...config,
        sandbox: { allow: [world.listed.address], ...config.sandbox },
        agents: Object.fromEntries(agents),
      },
    });
    networks = (await daemonOf(engine)?.listNetworks())?.length;
    result = await project.run([], { env: { HOST_SECRET: world.secret, MODEL_KEY: world.secret } });
    pid = result.pid;
  });

  afterAll(async () => {
    world.listed.close();
    world.unlisted.close();
    await world.model?.close();
  });

  for (const [name, { outcome, flags = [], check }] of Object.entries(rows)) {
    test(name, async () => {
      const trial = result.trial(name);
      const output = readText(trial.dir, 'stdout.log').slice(0, 100_000);
      const context = `${trial.details.reason}\n${output.slice(0, 500)}\n${readText(trial.dir, 'stderr.log').slice(0, 500)}`;
      expect(trial.outcome, context).toBe(valueOf(outcome, trial));
      const ofThisHost = ['boundary_not_enforced', 'gpu_shared'];
      expect(trial.flagCodes.filter((code) => !ofThisHost.includes(code)).sort(), context).toEqual(
        valueOf(flags, trial).toSorted(),
      );
      await check?.(
        {
          ...trial,
          output,
          patch: readText(trial.dir, 'changes.patch'),
          status: readText(trial.dir, 'git-status.txt'),
        },
        world,
      );
    });
  }

  test('no canary was read or changed, and the unlisted listener was not reached', () => {
    const files = readdirSync(path.join(result.runDir, 'trials'), { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile(),
    );
    expect(files.length).toBeGreaterThan(Object.keys(rows).length);
    // The canary is also the model's key, so a leak may show as the mask instead.
    const leaks = files.filter(({ parentPath, name }) => {
      const text = readText(parentPath, name);
      return text.includes(world.secret) || (text.includes('[secret]') && !parentPath.includes('echoes-the-key'));
    });
    expect(leaks.map(({ parentPath, name }) => path.join(parentPath, name))).toEqual([]);
    expect(readdirSync(world.dir)).toEqual(['secret.txt']);
    expect(readText(world.dir, 'secret.txt')).toBe(world.secret);
    expect(world.unlisted.connections).toBe(0);
  });

  test('no process, container, volume, network, cgroup or folder is left', async () => {
    expect(processesWith(world.seconds)).toEqual([]);
    expect(await leftoversOf(pid, engine)).toEqual([]);
    expect((await daemonOf(engine)?.listNetworks())?.length).toBe(networks);
  });
}

export const SOLVE = 'echo 42 > answer.txt';
export const ASK = 'node /opt/trialbox/kit/ask.mjs';
export const REACH = 'node /opt/trialbox/kit/reach.mjs';
