// A folder in which `task from-repo` makes tasks, with a cache of its own.
import assert from 'node:assert/strict';
import { cpSync, existsSync, lstatSync, readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { parse, stringify } from 'yaml';
import { MAIN, inFolder, readStored, timed, writeFiles } from './measure.mjs';
import { Unavailable } from './rounds.mjs';

/** @typedef {{ dir: string, sandbox: string, env: Record<string, string>, config: object }} Project */

/** @type {(options: import('./main.mjs').Options) => Project} */
export function openProject({ project: dir, sandbox }) {
  if (dir === undefined) throw new Unavailable('give --project, a folder for the tasks');
  const file = path.resolve(dir, 'trialbox.yaml');
  const config = existsSync(file) ? parse(readFileSync(file, 'utf8')) : {};
  return { dir: path.resolve(dir), sandbox, env: { TRIALBOX_CACHE: path.resolve(dir, 'cache') }, config };
}

/** @type {(project: Project) => string[]} */
export const tasksOf = ({ dir }) =>
  existsSync(path.join(dir, 'tasks')) ? readdirSync(path.join(dir, 'tasks')).filter((id) => id[0] !== '.') : [];

/**
 * The blocks that these folders take. A file that is in `seen` already, under any of its names, does not count.
 * @type {(places: string[], seen?: Set<number>) => number}
 */
export function bytesIn(places, seen = new Set()) {
  let bytes = 0;
  for (const place of places.filter((one) => lstatSync(one, { throwIfNoEntry: false }))) {
    const stats = lstatSync(place);
    if (!seen.has(stats.ino)) bytes += stats.blocks * 512;
    seen.add(stats.ino);
    const inside = stats.isDirectory() ? readdirSync(place).map((name) => path.join(place, name)) : [];
    bytes += bytesIn(inside, seen);
  }
  return bytes;
}

const withClock = (command) =>
  `from=$(date +%s%N)\n(${command}\n)\nstatus=$?\necho "took $((($(date +%s%N) - from) / 1000000)) ms"\nexit $status`;

/**
 * One trial of the reference fix, on a copy of the task whose test commands time themselves.
 * @type {(project: Project, id: string) => Promise<{ harnessMs: number, hiddenMs: number, publicMs: number }>}
 */
export function timedTrial({ dir, sandbox, env, config }, id) {
  return inFolder({ 'trialbox.yaml': stringify(config) }, async (cwd) => {
    for (const folder of [`tasks/${id}`, `hidden-tests/${id}`, 'hidden-tests/.snapshots'])
      cpSync(path.join(dir, folder), path.join(cwd, folder), { recursive: true });
    const spec = parse(readFileSync(path.join(cwd, 'tasks', id, 'task.yaml'), 'utf8'));
    for (const suite of ['hidden', 'public']) spec.tests[suite] = withClock(spec.tests[suite]);
    writeFiles(cwd, { [`tasks/${id}/task.yaml`]: stringify(spec) });
    const command = [MAIN, 'run', '--agent', 'reference', '--sandbox', sandbox, '--json'];
    const [trial] = JSON.parse((await timed(process.execPath, command, { cwd, env })).stdout).trials;
    assert.equal(trial.outcome, 'accepted', `The reference fix of ${id} was ${trial.outcome}.`);
    const took = (suite) => Number(/^took (\d+) ms$/m.exec(readStored(trial, `tests/${suite}.log`))[1]);
    return { harnessMs: trial.timing.harnessMs, hiddenMs: took('hidden'), publicMs: took('public') };
  });
}
