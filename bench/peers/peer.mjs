import { existsSync } from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { defaultImageOnDocker } from '../engines.mjs';
import { inFolder, timed } from '../measure.mjs';
import { Unavailable } from '../rounds.mjs';

/**
 * @typedef {object} Peer Another harness, set up for the trivial task.
 * @property {string} name
 * @property {string} venv As scripts/get-peers.sh names it.
 * @property {string} command
 * @property {Record<string, string>} env
 * @property {(image: string) => Record<string, string>} files
 * @property {(trials: number) => string[]} args
 * @property {(dir: string, run: (args: string[]) => Promise<{ stdout: string }>) => Promise<unknown[]>} rewards
 */

/** No network. With `init` the container ends when asked to, and not after Docker's ten seconds of grace. */
export const QUICK_SERVICE = { network_mode: 'none', init: true, stop_grace_period: '1s', working_dir: '/workspace' };

/** @type {(peer: Peer) => { file: string, env: Record<string, string> }} */
function locate({ name, venv, command, env }) {
  const dir = path.resolve(process.env.TRIALBOX_BENCH_PEERS ?? '', venv);
  const [file, dockerConfig] = [path.join(dir, 'bin', command), path.join(dir, 'docker')];
  if (!process.env.TRIALBOX_BENCH_PEERS || !existsSync(file))
    throw new Unavailable(`TRIALBOX_BENCH_PEERS names no folder with ${name}. scripts/get-peers.sh makes one.`);
  // Most of a peer's time goes to starting Compose, so each may have the quickest build that it accepts.
  return { file, env: { ...env, ...(existsSync(dockerConfig) && { DOCKER_CONFIG: dockerConfig }) } };
}

/** @type {(peer: Peer) => Promise<string>} */
export async function versionsOf(peer) {
  const { file, env } = locate(peer);
  const compose = await timed('docker', ['compose', 'version', '--short'], { env }).catch(() => {
    throw new Unavailable(`${peer.name} needs "docker compose", which does not work here.`);
  });
  return `${(await timed(file, ['--version'], { env })).stdout}, Compose ${compose.stdout}`;
}

/**
 * As for trialbox: the whole command's time, divided by the number of trials.
 * @type {(peer: Peer, trials: number, turn: { warmUp: boolean }) => Promise<number>}
 */
export async function msPerPeerTrial(peer, trials, { warmUp }) {
  const image = await defaultImageOnDocker();
  const { file, env } = locate(peer);
  if (warmUp) await versionsOf(peer);
  return inFolder(peer.files(image), async (dir) => {
    const run = (args) => timed(file, args, { cwd: dir, env });
    const runBatch = async () => ({ ...(await run(peer.args(trials))), rewards: await peer.rewards(dir, run) });
    const { seconds, rewards } = await runBatch().catch((error) => {
      // One that refuses this machine, as for too old an engine, says why itself.
      const said = stripVTControlCharacters(error.message).replace(/\s+/g, ' ').trim().slice(-300);
      throw warmUp ? new Unavailable(`${peer.name} said: ${said}`) : error;
    });
    if (rewards.length !== trials || rewards.some((reward) => reward !== 1))
      throw new Error(`${peer.name} must earn 1 in each of ${trials} trials, and earned ${JSON.stringify(rewards)}.`);
    return (seconds * 1000) / trials;
  });
}
