// Lays out a nightly run, tries it out, and installs it.
import { lstatSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { maskOf } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import { LIMITS, textOrNothing } from '../common/limited-read.js';
import type { SecretMask } from '../common/secrets.js';
import type { Config } from '../config/schema.js';
import { withTempDir } from '../common/temp-dir.js';
import { type NightSettings, assignments, nightEnvironment, nightScript } from './script.js';
import { type Timer, cronTimer, systemdTimer } from './timers.js';

export interface ScheduleOptions extends Omit<NightSettings, 'envFile' | 'stateDir'> {
  at: string;
  cron: boolean;
  envFile: string | undefined;
}

export interface Schedule {
  night: NightSettings;
  timer: Timer;
  /** The script and any units. None of them holds a key. */
  files: Timer['files'];
  /** What to write to the environment file. Null if there is one already, which is used as it is. */
  environment: Record<string, string> | null;
  mask: SecretMask;
}

function xdgHome(variable: string, fallback: string): string {
  const dir = process.env[variable] ?? '';
  return path.isAbsolute(dir) ? dir : path.join(homedir(), fallback);
}

function hasEnvFile(file: string): boolean {
  const found = statSync(file, { throwIfNoEntry: false });
  if (found === undefined) return false;
  if (!found.isFile()) throw new InputError(`${file} is not a file.`, 'Name another with --env-file.');
  if ((found.mode & 0o077) === 0) return true;
  throw new InputError(`Other users can open ${file}, which is meant to hold keys.`, 'Run "chmod 600" on it.');
}

/** Writes nothing. */
export function planSchedule(config: Config, { at, cron, envFile, ...rest }: ScheduleOptions): Schedule {
  const { name } = rest;
  const configHome = xdgHome('XDG_CONFIG_HOME', '.config');
  const dir = path.join(configHome, 'trialbox/schedules', name);
  if (/\p{Cc}/u.test(dir))
    throw new InputError(`A timer cannot name ${JSON.stringify(dir)}.`, 'Set XDG_CONFIG_HOME to a plainer path.');
  const night: NightSettings = {
    ...rest,
    envFile: path.resolve(envFile ?? path.join(dir, 'env')),
    stateDir: path.join(xdgHome('XDG_STATE_HOME', '.local/state'), 'trialbox/schedules', name),
  };
  const script = path.join(dir, 'night.sh');
  const timer = (cron ? cronTimer : systemdTimer)({ name, at, script, configHome });
  return {
    night,
    timer,
    files: [{ path: script, text: nightScript(night) }, ...timer.files],
    environment: hasEnvFile(night.envFile) ? null : nightEnvironment(config),
    mask: maskOf({ config }),
  };
}

/** Runs the preflight through a copy of the night's own script. Returns its exit code. */
export function rehearse({ night, environment, mask }: Schedule, onLine: (line: string) => void): Promise<number> {
  return withTempDir(async (dir) => {
    const script = path.join(dir, 'night.sh');
    const draftEnvFile = path.join(dir, 'env');
    if (environment) await writeFile(draftEnvFile, assignments(environment), { mode: 0o600 });
    await writeFile(script, nightScript(environment ? { ...night, envFile: draftEnvFile } : night));
    const check = execa('/bin/sh', [script, 'check'], { cwd: '/', stdin: 'ignore', all: true, reject: false });
    for await (const line of check.iterable({ from: 'all' })) onLine(mask.text(line));
    return (await check).exitCode ?? 1;
  });
}

const isThere = (file: string): boolean => lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** Installing the same schedule twice is fine. Anything else that is in the way stays as it is. */
export async function assertInstallable({ files, timer }: Schedule): Promise<void> {
  for (const { path: file, text } of files) {
    if (isThere(file) && textOrNothing(file, LIMITS.userText) !== text)
      throw new InputError(`${file} is there already, and differs.`, 'Remove it, or choose another --name.');
  }
  await timer.assertFree();
}

export async function installSchedule({ night, environment, files, timer }: Schedule): Promise<void> {
  const envFiles = environment ? [{ path: night.envFile, text: assignments(environment) }] : [];
  for (const { path: file, text } of [...envFiles, ...files].filter((one) => !isThere(one.path))) {
    await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    // systemd warns about units that others cannot read. The script may hold a webhook's address.
    await writeFile(file, text, { flag: 'wx', mode: timer.files.some((unit) => unit.path === file) ? 0o644 : 0o600 });
  }
  await timer.activate();
}
