import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { estimateTime } from '../../src/batch/estimate.js';
import { makeBundle, times, writeBundle } from '../support/bundles.js';
import { tempDir, writeFiles } from '../support/files.js';
import { makeProject } from '../support/project.js';

const MINUTE = 60_000;

describe('the estimate', () => {
  const history = [
    ...makeBundle({ 'x/m': { quick: '1' } }).trials,
    ...makeBundle({ 'x/m': { slow: '1' } }, { trial: { agentMs: 9 * MINUTE } }).trials,
  ];
  const estimate = (setups, concurrency = 1, time = 30 * MINUTE) =>
    estimateTime(makeBundle(setups).run.plan, history, { concurrency, budget: { time } });

  it('goes by the same task, else the same setup, else the same model', () => {
    const plans = [{ 'x/m': { slow: '--' } }, { 'x/m': { fresh: '--' } }, { 'y/m': { slow: '--' } }];
    expect(plans.map((setups) => estimate(setups).totalMs / MINUTE)).toEqual([18, 10, 10]);
  });

  it('allows for concurrency and the time budget', () => {
    expect(estimate({ 'x/m': { slow: '----' } }, 2).totalMs).toBe(18 * MINUTE);
    expect(estimate({ 'x/m': { slow: '----' } }, 1, MINUTE)).toMatchObject({
      totalMs: 4 * MINUTE,
      budgetMs: 4 * MINUTE,
    });
  });

  it('does not guess for another model', () => {
    expect(estimate({ 'x/new': ['-'] })).toMatchObject({ totalMs: null, unknownSetups: ['x/new'] });
  });
});

describe('run --dry-run', () => {
  it('starts, contacts and writes nothing, and says that there are no earlier runs', async () => {
    let connections = 0;
    const server = createServer((socket) => (connections++, socket.destroy())).listen(0, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const models = { local: { url: `http://127.0.0.1:${server.address().port}/v1`, serve: 'touch started' } };
    const [project, home] = [makeProject({ config: { models, agents: { 'qwen-code': {} } } }), tempDir()];
    const files = () => [project.dir, home].flatMap((dir) => readdirSync(dir, { recursive: true }));
    const before = files();
    const env = { HOME: home, TMPDIR: home, TRIALBOX_CACHE: path.join(home, 'cache') };
    const { exitCode, stdout } = await project.start(['run', '--dry-run', '--repeat', '3'], { env });
    expect(stdout).toMatch(/3 trials[^]*no earlier runs[^]*qwen-code\/local/);
    expect([exitCode, connections, files()]).toEqual([0, 0, before]);
  });

  it('honours --shard and --until, and passes over a damaged run', async () => {
    const project = makeProject({ config: { agents: { noop: {} }, repeat: 20 } });
    const runs = writeFiles(path.join(project.dir, 'runs'), { 'broken/run.json': '{' });
    writeBundle(runs, { noop: times(2, '0') }, { trial: { agentMs: 20 * MINUTE } });
    const until = new Date(Date.now() + 70 * MINUTE).toISOString();
    const preview = await project.run(['--dry-run', '--shard', '1/2', '--until', until]);
    expect(preview).toMatchObject({ exitCode: 0, estimate: { totalMs: 200 * MINUTE }, until: { trials: 3 } });
    expect(preview.plan).toHaveLength(10);
  });
});
