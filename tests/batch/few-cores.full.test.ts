import { readFileSync } from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { describeOn } from '../support/engines.js';
import { ROOT, readText } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

/** Keeps a core busy for that long by the clock, and prints from when to when. */
const spin = (seconds) =>
  `python3 -c 'import time\nt = time.time()\nwhile time.time() < t + ${seconds}: pass\nprint("span", t, time.time())'`;

describeOn('bubblewrap', 'a host with one core', (engine) => {
  it('never has a busy agent beside the run of the tests that counts', async () => {
    const hidden = { 'hidden/check.sh': `[ "$(cat answer.txt)" = 42 ] && ${spin(1)}\n` };
    const agents = { busy: sh(`${spin(1.5)} >&2; echo 42 > answer.txt`) };
    const { dir } = makeProject({ engine, config: { agents, repeat: 3 }, tasks: { t: { ...ANSWER_TASK, hidden } } });
    const [, core] = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
    const command = [process.execPath, path.join(ROOT, 'dist/cli/main.js'), 'run', '--json'];
    const { trials } = JSON.parse((await execa('taskset', ['-c', core, ...command], { cwd: dir })).stdout);

    expect(trials.map(({ outcome }) => outcome)).toEqual(['accepted', 'accepted', 'accepted']);
    const spansIn = (file) => trials.map(({ dir }) => /span (.+) (.+)/.exec(readText(dir, file)).slice(1).map(Number));
    const [worked, tested] = [spansIn('stderr.log'), spansIn('tests/hidden.log')];
    expect(worked.filter(([from, to]) => tested.some(([start, end]) => start < to && from < end))).toEqual([]);
  });
});
