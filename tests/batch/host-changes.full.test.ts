// What is done to a workstation while a run is on it. The model server is a stand-in, and tells when an agent is at work.
import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readJson, readText, tempDir, writeFiles } from '../support/files.js';
import { llamaCppRoutes, startFakeServer } from '../support/model-servers.js';
import { makeProject, sh } from '../support/project.js';

const ASK = `python3 -c 'import os, urllib.request as u; u.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions",
  b"""{"messages": [{"role": "user", "content": "work"}]}""").read()'`;
const outcomes = ({ trials }) => trials.map(({ outcome }) => outcome).sort();

/** `whileAtWork` has a function for each agent's request in turn, which runs before the answer is sent. */
async function startServer(whileAtWork) {
  const server = await startFakeServer({});
  const load = (file) => {
    const routes = llamaCppRoutes({ file });
    const chat = (response, { body }) => {
      if (body.messages[0].content === 'work') whileAtWork.shift()?.();
      response.end(JSON.stringify(routes['/v1/chat/completions']));
    };
    Object.assign(server.routes, routes, { '/v1/chat/completions': chat });
  };
  load('a.gguf');
  return { ...server, load };
}

function setUp(engine, url, config) {
  const kit = writeFiles(tempDir(), { 'bin/solve.sh': 'echo 42 > answer.txt' });
  const agents = { mine: sh(`${ASK} && sh /opt/trialbox/kit/bin/solve.sh`, { kit }) };
  const configure = (url, dir) =>
    makeProject({ engine, dir, config: { agents, models: { local: { url } }, pause: '1ms', ...config } });
  return { project: configure(url), configure, editKit: () => writeFiles(kit, { 'bin/solve.sh': 'false' }) };
}

describeOn('bubblewrap', 'a run', (engine) => {
  it('is all of the kit and the model that it began with', async () => {
    const server = await startServer([() => editKit(), () => server.load('b.gguf')]);
    const { project, editKit } = setUp(engine, server.url, { repeat: 3 });
    const first = await project.run();
    expect([first.exitCode, ...outcomes(first)]).toEqual([1, 'accepted', 'provider_error']);
    expect(first.trials.map(({ flags }) => flags.some(({ code }) => code === 'model_swapped'))).toEqual([false, true]);
    expect(first.stderr).toContain('Load the first one again');
    expect(readJson(first.runDir, 'run.json').agents[0].kitDigest).toMatch(/^[0-9a-f]{64}$/);

    const refused = await project.start(['resume', 'latest']);
    expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringMatching(/began with.*a\.gguf.*b\.gguf/)]);
    server.load('a.gguf');
    expect(outcomes(await project.json(['resume', 'latest', '--retry-excluded']))).toEqual(Array(3).fill('accepted'));
  });

  it('makes the cache and TMPDIR again, blames nobody, and stops if it cannot', async () => {
    const env = { TRIALBOX_CACHE: tempDir(), TMPDIR: tempDir() };
    const kits = path.join(env.TRIALBOX_CACHE, 'own-kits');
    const loseKitFile = () => rmSync(path.join(kits, readdirSync(kits)[0], 'private/kit/bin/solve.sh'));
    const server = await startServer([
      () => rmSync(env.TRIALBOX_CACHE, { recursive: true }),
      () => {},
      // The tasks then come from the bundle.
      () => [env.TMPDIR, `${project.dir}/tasks`].forEach((dir) => rmSync(dir, { recursive: true })),
      loseKitFile,
    ]);
    const { project } = setUp(engine, server.url, { repeat: 2 });
    const run = await project.run([], { env });
    expect([run.exitCode, ...outcomes(run)], run.stderr).toEqual([0, 'accepted', 'accepted']);
    expect(run.trials.map(({ attempt }) => attempt)).toEqual([1, 1]);
    expect(run.stderr.match(/They are made again/g)).toHaveLength(3);
    expect((await project.start(['bundle', 'verify', 'latest'])).exitCode).toBe(0);

    const second = await startServer([() => (other.editKit(), rmSync(kits, { recursive: true }))]);
    const other = setUp(engine, second.url, {});
    const stopped = await other.project.run([], { env });
    expect([stopped.exitCode, ...outcomes(stopped)]).toEqual([1, 'interrupted']);
    expect(stopped.stderr).toMatch(/cannot be made again: .*kit\) has changed since the run began/);
  });

  it("does not blame the agent when the gateway's socket is removed from /tmp", async () => {
    const removeSocket = () => {
      for (const name of readdirSync('/tmp').filter(
        (name) => /^trialbox-\w{8}-(\d+)-/.exec(name)?.[1] === `${child.pid}`,
      ))
        rmSync(`/tmp/${name}/s/gateway.sock`, { force: true });
    };
    const models = { local: { url: (await startServer([removeSocket])).url } };
    const agents = { mine: sh(`${ASK} && ${ASK} && echo 42 > answer.txt`) };
    const child = makeProject({ engine, config: { agents, models, retries: 1 } }).start(['run', '--json']);
    expect(JSON.parse((await child).stdout).trials).toMatchObject([{ outcome: 'accepted', attempt: 2 }]);
  });

  it('that cannot go on costs the schedule no night, and a spot check is no baseline', async () => {
    const old = await startServer([() => {}, () => old.load('b.gguf')]);
    const { project, configure } = setUp(engine, old.url, { repeat: 3 });
    const state = tempDir();
    const night = () => project.start(['schedule-night', state, '--', '--baseline', 'latest']);
    const runs = () => readdirSync(path.join(project.dir, 'runs'));
    expect((await night()).stderr).toContain('--baseline NOT JUDGED');
    const [unfinished] = runs();

    // A night with no server gives nothing up.
    await old.stop();
    expect((await night()).exitCode).toBe(1);
    await project.run(['--agent', 'noop']);
    configure((await startServer([])).url, project.dir);
    const { exitCode, stderr } = await night();
    expect([exitCode, runs().length], stderr).toEqual([0, 3]);
    expect(stderr).toContain(`--baseline latest is ${unfinished}.`);
    expect(readText(state, 'result')).toMatch(/3 of 3 trials accepted\. Resumed first \(failed\).*left unfinished/);
  });
});
