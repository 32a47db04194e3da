import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { HostError } from '../common/errors.js';
import { clip } from '../common/text.js';
import { KiB } from '../common/units.js';
import { type Endpoint, ask, isReply, quotable } from './endpoint.js';
import { healthOf, waitForStart } from './health.js';
import { assertFits } from './out-of-memory.js';
import { ownGroup } from './process-group.js';

const KEPT_CHARS = 64 * KiB;
const SHOWN_LINES = 15;
const DRAIN_MS = 1000;

export interface ServeOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
}

/** A running `serve` command, which several models may use in turn. */
export interface ServerProcess {
  /** Throws, with the end of its output, if it has exited. */
  assertRunning(endpoint: Endpoint): Promise<void>;
  /** Throws in the same way, or once `startTimeout` has passed. */
  waitUntilHealthy(endpoint: Endpoint): Promise<void>;
  stop(): Promise<void>;
}

function quoteOutput(endpoint: Endpoint, output: string): string {
  const lines = quotable(endpoint, output.replaceAll('\r', '\n')).split('\n');
  const shown = lines.filter((line) => line.trim() !== '');
  if (shown.length === 0) return '';
  return [' Its output ended:', ...shown.slice(-SHOWN_LINES).map((line) => `  ${clip(line, 300)}`)].join('\n');
}

async function launch(first: Endpoint, command: string | string[], where: ServeOptions): Promise<ServerProcess> {
  const [file = '', ...args] = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  const { cwd, env } = where;
  const child = execa(file, args, { cwd, env, detached: true, stdin: 'ignore', buffer: false, reject: false });
  if (child.pid === undefined) {
    throw new HostError(
      `The server of model "${first.key}" cannot be started: ${quotable(first, (await child).originalMessage ?? file)}`,
      `Check that the first word of models.${first.key}.serve is a program that is installed and on PATH.`,
    );
  }
  const endGroup = ownGroup(child.pid);

  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (chunk: string) => (output = (output + chunk).slice(-KEPT_CHARS)));
  }
  // The first line of a full buffer may start in the middle of the key, where masking would miss it.
  const wholeLines = (): string => (output.length < KEPT_CHARS ? output : output.replace(/.*/, ''));
  const stop = async (): Promise<void> => {
    await endGroup();
    // A process that left the group may hold the pipes open.
    await Promise.race([child, sleep(DRAIN_MS, undefined, { ref: false })]);
    child.stdout.destroy();
    child.stderr.destroy();
  };
  // Workers that outlive a crashed server would keep its VRAM.
  child.once('exit', () => void stop());

  const assertRunning = async (endpoint: Endpoint): Promise<void> => {
    const { key } = endpoint;
    const { exitCode, signalCode } = child;
    if (exitCode === null && signalCode === null) return;
    await stop();
    const how = signalCode === null ? `exited with code ${exitCode}` : `was ended by ${signalCode}`;
    assertFits(endpoint, wholeLines(), how);
    throw new HostError(
      `The server of model "${key}" ${how}.${quoteOutput(endpoint, wholeLines())}`,
      exitCode === 0
        ? `models.${key}.serve must keep the server in the foreground, so that trialbox can stop it.`
        : `Run the command in models.${key}.serve by hand to see why.`,
    );
  };
  const isHealthy = async (endpoint: Endpoint): Promise<boolean> => {
    const health = await healthOf(endpoint);
    await assertRunning(endpoint);
    return health === 'up';
  };
  const waitUntilHealthy = (endpoint: Endpoint): Promise<void> =>
    waitForStart(
      endpoint,
      () => isHealthy(endpoint),
      () => quoteOutput(endpoint, wholeLines()),
    );
  return { assertRunning, waitUntilHealthy, stop };
}

/** Runs `command` in a process group of its own, which does not outlive this process. */
export async function startServer(
  endpoint: Endpoint,
  command: string | string[],
  where: ServeOptions,
): Promise<ServerProcess> {
  const { key, config } = endpoint;
  // Otherwise the new server would fail to bind, and trials would quietly run on the old one's model.
  const answer = await ask(endpoint, `${config.url}/models`);
  if (isReply(answer) || answer.failure !== 'unreachable') {
    throw new HostError(
      `Something already listens at ${config.url}, where the server of model "${key}" is to start.`,
      `Stop it, choose another port, or remove models.${key}.serve to use it as it is.`,
    );
  }
  return launch(endpoint, command, where);
}
