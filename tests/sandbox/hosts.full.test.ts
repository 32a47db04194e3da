// Hosts unlike the one that runs the tests: daemons that lack limits, and an install among the system's programs.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { SCRATCH } from '../../src/guest/protocol.js';
import { openEngine } from '../../src/sandbox/engines.js';
import { describeIfPresent } from '../support/engines.js';
import { ROOT, readJson, tempDir } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';

const limits = { cpus: 1, memoryBytes: 2 ** 28, processes: 100, diskBytes: 2 ** 26 };

/** Launches on a stand-in daemon, and gives the settings that it was asked for. */
async function launchOn(name, { info = {}, controllers = undefined, log = '' }) {
  let settings;
  const answers = {
    version: { Version: '1', Components: [{ Name: name }] },
    'libpod/info': controllers && { host: { cgroupControllers: controllers } },
    info: { NCPU: 2, ...info },
    create: { Id: 'one' },
    wait: { StatusCode: 126 },
    json: { State: { OOMKilled: false } },
  };
  const server = createServer(async (request, response) => {
    const route = request.url.split('?')[0];
    if (route.endsWith('create')) settings = JSON.parse(await text(request)).HostConfig;
    if (route.endsWith('start')) return void response.writeHead(204).end();
    if (route.endsWith('logs')) return void response.end(log);
    const answer = Object.entries(answers).find(([end]) => route.endsWith(end))?.[1];
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? {}));
  });
  const socket = path.join(tempDir(), 'api.sock');
  await once(server.listen(socket), 'listening');
  for (const variable of ['DOCKER_HOST', 'CONTAINER_HOST']) vi.stubEnv(variable, `unix://${socket}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  const image = { name: 'image', id: 'image', env: {} };
  const instance = await (
    await openEngine(name)
  ).launch({ name: 'one', image, limits, mounts: [], scratch: SCRATCH, hide: [], argv: [] });
  return { settings, instance };
}

describe('a daemon that lacks something', () => {
  test.each([
    [
      ['cpu', 'memory', 'pids'],
      ['Memory', 'CpuQuota', 'PidsLimit'],
    ],
    [
      ['memory', 'pids'],
      ['Memory', 'PidsLimit'],
    ],
    [[], []],
    [undefined, ['Memory', 'CpuQuota', 'PidsLimit']],
  ])('rootless Podman with the controllers %j is asked for %j', async (controllers, expected) => {
    const { settings } = await launchOn('podman', { info: { Rootless: true }, controllers });
    expect(['Memory', 'CpuQuota', 'PidsLimit'].filter((key) => key in settings)).toEqual(expected);
  });

  test.each([
    [true, undefined],
    // The supervisor then watches the sum, and the rlimit is for a process that outruns it.
    [false, limits.memoryBytes + 4 * 2 ** 30],
  ])('with MemoryLimit %s, each process is held to %s', async (MemoryLimit, expected) => {
    const { settings } = await launchOn('docker', { info: { MemoryLimit } });
    expect(settings.Ulimits.find(({ Name }) => Name === 'data')?.Hard).toBe(expected);
  });

  test('a runtime that cannot start the sealed supervisor is explained', async () => {
    const log = 'sh: line 0: /opt/trialbox/runtime/system/sealed-loader: Permission denied\n';
    const { instance } = await launchOn('docker', { log });
    expect((await instance.postmortem()).log).toContain('Move TRIALBOX_CACHE off a noexec mount');
  });
});

const whyNoMounts = inject('absent').bubblewrap ?? (process.getuid() === 0 ? null : 'mounting needs root');

describeIfPresent('bubblewrap with trialbox and the tasks under /usr', whyNoMounts, () => {
  test('shows neither the install nor the history of the hidden tests', async () => {
    const look = 'find /usr/local/lib -type f | grep -E "answer|history|package.json$" | head -n 5';
    const project = makeProject({ config: { agents: { mine: sh(`${look}; cat /usr/local/lib/library`) } } });
    const script = `set -e; stage=$3
      mount -t tmpfs -o mode=755 none "$stage" && cd "$stage"
      mkdir -p trialbox/node_modules project/.git
      cp -a "$1/dist" "$1/package.json" trialbox && mount --bind "$1/node_modules" trialbox/node_modules
      cp -a "$2/." project && echo 42 >project/.git/history && echo shown >library && chmod -R a+rX project library
      mount --rbind "$stage" /usr/local/lib && cd /usr/local/lib/project
      exec "$4" ../trialbox/dist/cli/main.js run --json --runs "$2/runs"`;
    const args = ['--mount', 'sh', '-c', script, 'sh', ROOT, project.dir, tempDir(), process.execPath];
    const [{ dir }] = JSON.parse((await execa('unshare', args)).stdout).trials;
    expect(readJson(dir, 'boundaries.json').checks.filter(({ enforced }) => !enforced)).toEqual([]);
    expect(readFileSync(path.join(dir, 'stdout.log'), 'utf8')).toBe('shown\n');
  });
});
