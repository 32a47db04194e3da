import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { HostError } from '../../src/common/errors.js';
import { freePort, openLocal, plainRoutes, startFakeServer } from '../support/model-servers.js';

const EVENTUALLY = { timeout: 60_000 };

const SERVER = `
const [port, mode] = process.argv.slice(2);
if (mode === 'stubborn') process.on('SIGTERM', () => {});
let polls = 0;
require('node:http').createServer((request, response) => {
  if (mode === 'stuck' || ++polls < 3) return response.writeHead(503).end();
  if (mode === 'crash' && request.method === 'POST') {
    console.error('CUDA out of memory');
    process.exit(7);
  }
  response.end(JSON.stringify({ data: [{ id: 'coder', max_model_len: 4096 }], model: 'coder', choices: [{}] }));
}).listen(port, '127.0.0.1', () => require('node:fs').writeFileSync('pid', String(process.pid)));`;

interface Scene {
  cwd: string;
  url: string;
  argv: string[];
  serverPid(): Promise<number>;
}

async function setUp(mode: string = 'normal'): Promise<Scene> {
  const cwd = await mkdtemp(path.join(tmpdir(), 'trialbox-serve-'));
  onTestFinished(() => rm(cwd, { recursive: true }));
  await writeFile(path.join(cwd, 'server.cjs'), SERVER);
  const port = await freePort();
  const serverPid = (): Promise<number> =>
    vi.waitUntil(async () => Number(await readFile(path.join(cwd, 'pid'), 'utf8').catch(() => '')), EVENTUALLY);
  return {
    cwd,
    url: `http://127.0.0.1:${port}/v1`,
    argv: [process.execPath, 'server.cjs', `${port}`, mode],
    serverPid,
  };
}

async function isRunning(pid: number): Promise<boolean> {
  const { stdout } = await execa('ps', ['-o', 'stat=', '-p', String(pid)], { reject: false });
  return /^\s*[^Z\s]/.test(stdout);
}

describe('serve', () => {
  it('starts a list of arguments, waits until it is healthy, and stops it', async () => {
    const { cwd, url, argv, serverPid } = await setUp();
    const lines: string[] = [];
    const model = await openLocal({ url, serve: argv }, { cwd, onStatus: (line) => lines.push(line) });
    expect(model).toMatchObject({ name: 'coder', warnings: [] });
    expect(lines).toEqual(['Starting the server of model "local"', 'Loading model "local"']);
    await model.close();
    expect(await isRunning(await serverPid())).toBe(false);
    await expect(model.revive()).rejects.toThrow();
  });

  it("stops a shell command's children, even one that ignores SIGTERM", async () => {
    const { cwd, url, argv, serverPid } = await setUp('stubborn');
    const serve = `"$NODE" ${argv.slice(1).join(' ')} > log 2>&1 & wait`;
    await (await openLocal({ url, serve }, { cwd, env: { NODE: process.execPath } })).close();
    expect(await isRunning(await serverPid())).toBe(false);
  });

  it('refuses to start where something already answers', async () => {
    const { url } = await startFakeServer(plainRoutes());
    await expect(openLocal({ url, serve: 'exit 9' })).rejects.toThrow('Something already listens');
  });

  it('shows the end of the output of a server that dies, without the key', async () => {
    const { cwd, url } = await setUp();
    const settings = { url, serve: 'seq 100; echo "bad key $MODEL_KEY"; exit 3', apiKeyEnv: 'MODEL_KEY' };
    const opening = openLocal(settings, { cwd, env: { MODEL_KEY: 'sk-secret' } });
    await expect(opening).rejects.toThrow(HostError);
    await expect(opening).rejects.toThrow(/exited with code 3\. Its output ended:\n {2}87\n.*bad key \[key\]\n/s);
  });

  it('shows the output of a server that dies on its first request', async () => {
    const { cwd, url, argv } = await setUp('crash');
    await expect(openLocal({ url, serve: argv }, { cwd })).rejects.toThrow(/code 7.*CUDA out of memory/s);
  });

  it.each([
    [['trialbox-no-such-program'], /cannot be started.*ENOENT/],
    ['true', /foreground/],
  ])('explains %j', async (serve, message) => {
    const { cwd, url } = await setUp();
    await expect(openLocal({ url, serve }, { cwd })).rejects.toThrow(message);
  });

  it('gives up on a server that is never healthy', async () => {
    const { cwd, url, serverPid } = await setUp();
    const opening = openLocal({ url, serve: 'echo $$ > pid; exec sleep 600', startTimeout: '1s' }, { cwd });
    await expect(opening).rejects.toThrow('raise models.local.startTimeout');
    expect(await isRunning(await serverPid())).toBe(false);
  });

  it('stops a server that fails a check', async () => {
    const { cwd, url, argv, serverPid } = await setUp();
    await expect(openLocal({ url, serve: argv, context: 8192 }, { cwd })).rejects.toThrow('only 4096');
    expect(await isRunning(await serverPid())).toBe(false);
  });

  it('stops a server that is still loading when the signal aborts', async () => {
    const { cwd, url, argv, serverPid } = await setUp('stuck');
    const controller = new AbortController();
    const opening = openLocal({ url, serve: argv }, { cwd, signal: controller.signal });
    const pid = await serverPid();
    controller.abort(new Error('interrupted'));
    await expect(opening).rejects.toThrow('interrupted');
    expect(await isRunning(pid)).toBe(false);
  });

  it('starts a dead server again', async () => {
    const { cwd, url, argv, serverPid } = await setUp();
    const model = await openLocal({ url, serve: argv }, { cwd });
    process.kill(await serverPid(), 'SIGKILL');
    await vi.waitUntil(async () => !(await model.isAlive()), EVENTUALLY);
    await Promise.all([model.revive(), model.revive()]);
    expect(await model.isAlive()).toBe(true);
    await model.close();
    expect(await isRunning(await serverPid())).toBe(false);
  });

  it.each(['normal', 'stubborn'])('does not let a %s server outlive a killed trialbox', async (mode) => {
    const { cwd, url, argv, serverPid } = await setUp(mode);
    const config = JSON.stringify({ url, serve: argv, startTimeout: 60_000 });
    const contents = `
      import { openModel } from './src/models/model-server.ts';
      await openModel('local', ${config}, { cwd: ${JSON.stringify(cwd)} });
      process.kill(process.pid, 'SIGKILL');`;
    // Two folders down, as the sources are, since they look for package.json there.
    const outfile = path.join(cwd, 'dist/models/owner.mjs');
    await writeFile(path.join(cwd, 'package.json'), '{ "version": "0.0.0" }');
    await build({
      stdin: { contents, resolveDir: process.cwd() },
      banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
      ...{ bundle: true, platform: 'node', format: 'esm', outfile },
    });
    expect(await execa(process.execPath, [outfile], { reject: false })).toMatchObject({ signal: 'SIGKILL' });
    const pid = await serverPid();
    await vi.waitUntil(async () => !(await isRunning(pid)), EVENTUALLY);
  });
});
