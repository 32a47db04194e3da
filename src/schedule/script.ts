// The script that a timer or cron starts each night, and the environment that it gives trialbox.
import { homedir } from 'node:os';
import path from 'node:path';
import { shellLine, shellWord } from '../common/shell.js';
import type { Config } from '../config/schema.js';
import { OWN_COMMAND } from '../common/package.js';

/** What engines, caches, GPU tools and Slurm are found by. */
const KEPT_VARIABLES = [
  ...['PATH', 'LD_LIBRARY_PATH', 'LANG', 'TZ', 'TMPDIR', 'XDG_RUNTIME_DIR', 'XDG_CACHE_HOME', 'TRIALBOX_CACHE'],
  ...['DOCKER_TLS', 'DOCKER_TLS_VERIFY', 'DOCKER_CERT_PATH', 'TRIALBOX_TRANSPORT'],
  ...['DOCKER_HOST', 'DOCKER_CONTEXT', 'DOCKER_CONFIG', 'CONTAINER_HOST', 'SLURM_CONF', 'NODE_EXTRA_CA_CERTS'],
  ...['CUDA_VISIBLE_DEVICES', 'HIP_VISIBLE_DEVICES', 'ROCR_VISIBLE_DEVICES'],
];

/** In a schedule's state folder. */
export const STATE_FILES = { lock: 'lock', log: 'night.log', result: 'result', lastRun: 'last-run' } as const;

export interface NightSettings {
  name: string;
  /** Where relative paths among the flags start. */
  cwd: string;
  configFile: string | null;
  envFile: string;
  stateDir: string;
  until: string | undefined;
  notify: string | undefined;
  runFlags: readonly string[];
}

export const assignments = (values: Record<string, string | number>): string =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${shellWord(String(value))}\n`)
    .join('');

/** The variables of this process that a night needs. It holds the keys, so it must never be printed. */
export function nightEnvironment({ models }: Config): Record<string, string> {
  const names = [...KEPT_VARIABLES, ...Object.values(models).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? [])];
  return Object.fromEntries(Object.entries(process.env as Record<string, string>).filter(([n]) => names.includes(n)));
}

/** In sh, so that it can still notify when Node or trialbox has gone. With `check`, it runs only the preflight. */
export function nightScript({
  name,
  cwd,
  configFile,
  envFile,
  stateDir,
  until,
  notify,
  runFlags,
}: NightSettings): string {
  const trialbox = [...OWN_COMMAND, ...(configFile === null ? [] : ['--config', configFile])];
  const check = [...trialbox, 'run', '--check', ...runFlags];
  const night = [...trialbox, 'schedule-night', stateDir, ...(until ? ['--until', until] : []), '--', ...runFlags];
  const state = (file: string): string => shellWord(path.join(stateDir, file));
  const log = state(STATE_FILES.log);
  const result = state(STATE_FILES.result);
  return `#!/bin/sh
# The nightly run "${name}", written by "trialbox schedule". Give it the argument "check" to run only the preflight.

# Timer, cron or a terminal: the night gets the same environment, that of the file.
[ "$1" = clean ] || exec /usr/bin/env -i HOME=${shellWord(homedir())} PATH=/usr/bin:/bin /bin/sh "$0" clean "$@"
set -a
command . ${shellWord(envFile)} && cd ${shellWord(cwd)}
TRIALBOX_EXIT_CODE=$?
TRIALBOX_SCHEDULE=${name} TRIALBOX_LOG=${log} TRIALBOX_STATUS=failed
TRIALBOX_RUN_DIR= TRIALBOX_RESUMED_RUN_DIR= TRIALBOX_ACCEPTED=0 TRIALBOX_TRIALS=0

if [ "$2" = check ]; then
  [ "$TRIALBOX_EXIT_CODE" = 0 ] && flock --version >/dev/null || exit 1
  exec ${shellLine(check)}
fi

finish() {
  [ $# = 0 ] || TRIALBOX_EXIT_CODE=$1 TRIALBOX_SUMMARY=$2
  [ "$TRIALBOX_STATUS" = done ] || printf '%s\\n' "$TRIALBOX_SUMMARY" >&2
${notify === undefined ? '' : `  /bin/sh -c ${shellWord(notify)} 9>&-\n`}  exit "$TRIALBOX_EXIT_CODE"
}

[ "$TRIALBOX_EXIT_CODE" = 0 ] || finish 1 'The night did not start: its environment file or its folder cannot be read.'
(umask 077 && mkdir -p ${shellWord(stateDir)}) && command exec 9>${state(STATE_FILES.lock)} ||
  finish 1 'The night did not start: its lock cannot be made.'
flock --nonblock --conflict-exit-code 75 9
case $? in
  0) ;;
  75) TRIALBOX_STATUS=skipped; finish 75 'The night was skipped: the one before is still running.' ;;
  *) finish 1 'The night did not start: flock failed.' ;;
esac
rm -f ${result}
[ ! -e "$TRIALBOX_LOG" ] || mv -f "$TRIALBOX_LOG" "$TRIALBOX_LOG.1"

${shellLine(night)} >"$TRIALBOX_LOG" 2>&1 &
child=$!
trap 'stopping=yes; kill -TERM "$child"' HUP INT TERM
# A signal ends "wait" early, while trialbox is still recording its trials.
while stopping=; wait "$child"; TRIALBOX_EXIT_CODE=$?; [ "$stopping" ]; do :; done

TRIALBOX_SUMMARY="trialbox ended with code $TRIALBOX_EXIT_CODE and no result: $(tail -n 3 "$TRIALBOX_LOG")"
[ ! -e ${result} ] || . ${result}
finish
`;
}
