// What a large repo adds to a trial, against copying it and asking git what changed.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { needEngine } from '../engines.mjs';
import { figure, ratio } from '../findings.mjs';
import { madeUpRepo } from '../made-up-repo.mjs';
import {
  REPORT,
  SOLVE,
  TRIVIAL_TASK,
  assertFullMarks,
  inFolder,
  measureIn,
  readStored,
  shellAgent,
  timed,
  writeFiles,
} from '../measure.mjs';
import { eachRound, interleave } from '../rounds.mjs';

const FILES = 20_000;
const REPO = 'tasks/answer/repo';
/** The same in both repos: the small one holds the large one's first files. */
const EDIT = `${SOLVE}; for n in 1 2 3; do echo edited >> src/part0/file$n.js; done; rm old.txt; echo new > src/new.js`;
const GIT_ENV = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

/** @type {(cwd: string, script: string) => ReturnType<typeof timed>} */
const shell = (cwd, script) => timed('sh', ['-ec', script], { cwd, env: GIT_ENV });

/** @type {(dir: string, count: number) => Promise<void>} */
async function writeProject(dir, count) {
  writeFiles(dir, TRIVIAL_TASK);
  writeFiles(path.join(dir, REPO), { ...madeUpRepo(count), 'old.txt': 'old\n' });
  // The threshold packs the objects, as a clone has them. Loose ones would double the files that `cp` copies.
  const git = 'git -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 -c core.bigFileThreshold=1';
  await shell(path.join(dir, REPO), `git init -q; ${git} add .; ${git} commit -qm start`);
}

/** @type {(dir: string) => Promise<{ ms: number, tree: string }>} */
async function copyAndStatus(dir) {
  const copy = path.join(dir, 'copy');
  const copied = await timed('cp', ['-a', path.join(dir, REPO), copy]);
  await shell(copy, EDIT);
  const status = await timed('git', ['status', '--porcelain'], { cwd: copy, env: GIT_ENV });
  const { stdout: tree } = await shell(copy, 'git add -A; git write-tree');
  rmSync(copy, { recursive: true });
  return { ms: (copied.seconds + status.seconds) * 1000, tree };
}

/** @type {(dir: string, engine: string) => Promise<{ ms: number, beforeMs: number, runMs: number, tree: string }>} */
async function oneTrial(dir, engine) {
  const run = await measureIn(dir, ['run', '--sandbox', engine], shellAgent(`${EDIT}; ${REPORT}`));
  assertFullMarks(run, 1);
  const [trial] = run.trials;
  const events = readStored(trial, 'events.jsonl').trim().split('\n').map(JSON.parse);
  const agentStart = events.find(({ type }) => type === 'agent_started').time;
  const apply = `export GIT_INDEX_FILE=.git/scratch; git read-tree HEAD; git apply --cached "${trial.dir}/changes.patch"`;
  const { stdout: tree } = await shell(path.join(dir, REPO), `${apply}; git write-tree; rm .git/scratch`);
  rmSync(run.document.runDir, { recursive: true });
  return {
    ms: trial.timing.harnessMs,
    beforeMs: Date.parse(agentStart) - Date.parse(trial.startedAt),
    runMs: run.seconds * 1000,
    tree,
  };
}

/** @type {import('../main.mjs').Row} */
export async function repo({ rounds = 3, sandbox }) {
  await needEngine(sandbox);
  const { large, small, copy } = await inFolder({}, async (dir) => {
    const [largeDir, smallDir] = [path.join(dir, 'large'), path.join(dir, 'small')];
    await writeProject(largeDir, FILES);
    await writeProject(smallDir, 10);
    const contenders = {
      large: () => oneTrial(largeDir, sandbox),
      copy: () => copyAndStatus(largeDir),
      small: () => oneTrial(smallDir, sandbox),
    };
    return interleave(contenders, rounds);
  });
  for (const { tree } of large) assert.equal(tree, copy[0].tree, 'The patch does not give what the agent left.');
  const added = (part) => eachRound([large, small], (a, b) => part(a) - part(b));
  return [
    ratio(
      `What ${FILES.toLocaleString('en')} files add to a trial on ${sandbox} ÷ cp -a and git status`,
      added(({ ms }) => ms),
      copy.map(({ ms }) => ms),
      { unit: 'ms', atMost: 2 },
    ),
    figure(
      'Of that, before the agent starts',
      added(({ beforeMs }) => beforeMs),
      { unit: 'ms' },
    ),
    figure(
      "Of that, after it: the patch, and the verifier's copy",
      added(({ ms, beforeMs }) => ms - beforeMs),
      { unit: 'ms' },
    ),
    figure(
      'What they add once a run: reading and storing the task',
      added(({ runMs, ms }) => runMs - ms),
      { unit: 'ms' },
    ),
  ];
}
