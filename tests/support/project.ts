// A user's folder with a config and tasks, and the built command run in it.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { engineNameOf } from './engines.js';
import { ROOT, readJson, tempDir, writeFiles } from './files.js';
import { variablesOf } from './remote.js';
import { ANSWER_TASK, writeTask } from './tasks.js';

export const ORDINARY_UID = 60998;

/** Config keys that point at the shipped tasks. */
export const SHIPPED = { tasks: path.join(ROOT, 'tasks'), hiddenTests: path.join(ROOT, 'hidden-tests') };

/** A `command` agent that is one shell script. */
export const sh = (script, settings = {}) => ({ kind: 'command', command: ['sh', '-c', script], ...settings });

/** The checkout and Node may lie in root's home, so another user gets copies. */
function installForOrdinaryUser() {
  const dir = tempDir();
  const parts = ['dist', 'node_modules', 'package.json', 'images'].map((name) => path.join(ROOT, name));
  execFileSync('sh', [
    '-c',
    'to=$1; shift; cp -aL -l "$@" "$to" 2>/dev/null || cp -aL --remove-destination "$@" "$to"',
    'sh',
    dir,
    ...parts,
    process.execPath,
  ]);
  const home = tempDir();
  execFileSync('chown', [`${ORDINARY_UID}:${ORDINARY_UID}`, home]);
  return { dir, home };
}

let ordinaryInstall;

/** `engine` is one of ENGINES. `tasks` maps ids to tasks like those in tasks.ts. */
export function makeProject({
  engine = 'bubblewrap',
  config = {},
  tasks = config.tasks ? {} : { answer: ANSWER_TASK },
  dir = tempDir(),
} = {}) {
  const asUser = engine.endsWith('-user');
  const sandbox = { engine: engineNameOf(engine), ...config.sandbox };
  // On busy cores a real CLI can take longer than the usual grace to exit.
  const watchdog = { exitGrace: '2m', ...config.watchdog };
  writeFiles(dir, { 'trialbox.yaml': stringify({ retries: 0, ...config, sandbox, watchdog }) });
  for (const [id, task] of Object.entries(tasks)) writeTask(dir, id, task);
  if (asUser) execFileSync('chown', ['-R', `${ORDINARY_UID}:${ORDINARY_UID}`, dir]);
  const install = asUser ? (ordinaryInstall ??= installForOrdinaryUser()) : null;

  // The group of the daemon's socket is all that such a user has.
  const gid = engine === 'docker-user' ? statSync(process.env.DOCKER_HOST.replace('unix://', '')).gid : ORDINARY_UID;

  /** Starts `trialbox`. The result is a running process, and a promise of its exit code and output. */
  const start = (args, { env = {}, ...options } = {}) =>
    execa(
      install ? path.join(install.dir, 'node') : process.execPath,
      [path.join(install?.dir ?? ROOT, 'dist/cli/main.js'), ...args],
      {
        cwd: dir,
        reject: false,
        stdin: 'ignore',
        env: install
          ? { HOME: install.home, TRIALBOX_CACHE: path.join(install.home, 'cache'), ...env }
          : { ...variablesOf(engine), ...env },
        ...(install && { uid: ORDINARY_UID, gid }),
        ...options,
      },
    );

  /** Runs a command with --json. `trial(agent, task?)` finds a trial, and adds its details.json. */
  const json = async (args, options) => {
    const child = start([...args, '--json'], options);
    const { exitCode, stdout, stderr } = await child;
    if (!stdout.startsWith('{'))
      throw new Error(`trialbox exited with ${exitCode} and printed no JSON:\n${stdout}\n${stderr}`);
    const document = JSON.parse(stdout);
    const trial = (agent, task) => {
      const found = document.trials?.find((one) => one.agent === agent && (task === undefined || one.task === task));
      if (!found) throw new Error(`There is no trial of ${agent}:\n${stderr}`);
      return { ...found, details: readJson(found.dir, 'details.json'), flagCodes: found.flags.map(({ code }) => code) };
    };
    return { ...document, exitCode, stderr, trial, pid: child.pid };
  };

  return { dir, start, json, run: (args = [], options) => json(['run', ...args], options) };
}
