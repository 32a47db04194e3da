// Agents and variants that a config brings along, and what their trials cost. The model is scripted.
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';

const MODULE = `import { writeFileSync } from 'node:fs';
writeFileSync(new URL('loaded', import.meta.url), '');
export default { model: 'unused', launch: () => ({ argv: ['sh', '-c', 'echo $0 > answer.txt'], stdin: '' }) };`;

async function serve(script) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  return model.url;
}

it('runs and resumes a module, but only for the config that names it', async () => {
  const project = makeProject({ config: { agents: { acme: { module: './my agent.mjs', args: [42] } } } });
  writeFiles(project.dir, { 'my agent.mjs': MODULE });
  const first = await project.run();
  expect(first.trial('acme').outcome).toBe('accepted');
  const loaded = path.join(project.dir, 'loaded');
  for (const place of [first.trial('acme').dir, loaded]) rmSync(place, { recursive: true });

  const elsewhere = await project.start(['resume', first.runDir], { cwd: tempDir() });
  expect([elsewhere.exitCode, existsSync(loaded)]).toEqual([2, false]);
  expect(elsewhere.stderr).toMatch(/my agent\.mjs, which your config does not name/);

  writeFiles(project.dir, { 'my agent.mjs': `${MODULE}\n// Edited.` });
  expect((await project.start(['resume', 'latest'])).stderr).toMatch(/module of "acme" have changed/);
  writeFiles(project.dir, { 'my agent.mjs': MODULE });
  expect((await project.json(['resume', 'latest'])).trial('acme').outcome).toBe('accepted');
});

it('compares two files of instructions in one run, and never pools them under one name', async () => {
  const agents = { mine: sh('head -1 > answer.txt', { sweep: { instructions: ['right.md', 'wrong.md'] } }) };
  const project = makeProject({ config: { agents } });
  writeFiles(project.dir, { 'right.md': '\uFEFF42\r\n', 'wrong.md': '41\n' });
  const first = await project.run();
  expect([first.trial('mine-right').outcome, first.trial('mine-wrong').outcome]).toEqual(['accepted', 'rejected']);

  writeFiles(project.dir, { 'wrong.md': '42\n' });
  const second = await project.run(['--agent', 'mine-wrong']);
  const pooled = await project.start(['compare', `${first.runDir},${second.runDir}:mine-wrong`, first.runDir]);
  expect([pooled.exitCode, pooled.stderr]).toEqual([2, expect.stringContaining('has other instructions or files')]);
});

it('keeps a secret in env and args out of run.json', async () => {
  const agents = { mine: sh(':', { env: { API_TOKEN: 'plum-tart-1234' }, args: ['--password', 'pear-tart-5678'] }) };
  const { runDir } = await makeProject({ config: { agents } }).run();
  expect(readText(runDir, 'run.json')).not.toMatch(/-tart-/);
});

it('prices each trial, stops at --max-cost, and estimates the rest', async () => {
  const fix = { tool: 'run_shell_command', args: { command: 'echo 42 > answer.txt' } };
  const url = await serve(inOrder([{ calls: [fix] }, { text: 'Done.' }]));
  const price = { input: 1000, output: '5000' };
  const project = makeProject({ config: { models: { hosted: { url, price } }, repeat: 3 } });
  const run = await project.run(['--max-cost', '0.01']);
  expect([run.exitCode, run.trials.length]).toEqual([1, 1]);
  const { cost, tokens } = run.trial('builtin');
  expect(cost).toBeCloseTo((tokens.prompt * 1000 + tokens.completion * 5000) / 1e6, 9);
  expect(run.stderr).toContain(`The run has cost ${cost.toFixed(2)}, and --max-cost is 0.01.`);
  expect(JSON.parse(readText(run.runDir, 'summary.json')).setups[0].costPerAccepted).toBe(cost);
  expect((await project.run(['--dry-run'])).cost).toEqual({ total: 3 * cost, unknownSetups: [] });
  expect((await project.json(['resume', 'latest', '--max-cost', String(1.5 * cost)])).trials).toHaveLength(2);
});
