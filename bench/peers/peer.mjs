import { existsSync } from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { defaultImageOnDocker } from '../engines.mjs';
import { inFolder, timed } from '../measure.mjs';
import { Unavailable } from '../rounds.mjs';

/**
 * @typedef {object} Peer Another harness, set up for the trivial task.
 * @property {string} name
 * @property {string} command Its path in the folder that scripts/get-peers.sh filled.
 * @property {Record<string, string>} env
 * @property {(image: string) => Record<string, string>} files
 * @property {(trials: number) => string[]} args
 * @property {(dir: string, run: (args: string[]) => Promise<{ stdout: string }>) => Promise<unknown[]>} rewards
 */

/** No network. With `init` the container ends when asked to, and not after Docker's ten seconds of grace. */
export const QUICK_SERVICE = { network_mode: 'none', init: true, stop_grace_period: '1s', working_dir: '/workspace' };

/** @type {(peer: Peer, args: string[], cwd?: string) => ReturnType<typeof timed>} */
function runPeer({ name, command, env }, args, cwd) {
  const file = path.resolve(process.env.TRIALBOX_BENCH_PEERS ?? '', command);
  if (!process.env.TRIALBOX_BENCH_PEERS || !existsSync(file))
    throw new Unavailable(`TRIALBOX_BENCH_PEERS names no folder with ${name}. scripts/get-peers.sh makes one.`);
  return timed(file, args, { cwd, env });
}

/** @type {(peer: Peer) => Promise<string>} */
export const versionOf = async (peer) => (await runPeer(peer, ['--version'])).stdout.trim();

/** @type {() => Promise<string>} */
export const composeVersion = () =>
  timed('docker', ['compose', 'version', '--short']).then(
    ({ stdout }) => stdout,
    () => Promise.reject(new Unavailable('"docker compose" does not work here.')),
  );

/**
 * As for trialbox: the whole command's time, divided by the number of trials.
 * @type {(peer: Peer, trials: number, turn: { warmUp: boolean }) => Promise<number>}
 */
export async function msPerPeerTrial(peer, trials, { warmUp }) {
  const image = await defaultImageOnDocker();
  await composeVersion();
  return inFolder(peer.files(image), async (dir) => {
    const { seconds } = await runPeer(peer, peer.args(trials), dir).catch((error) => {
      // One that refuses this machine, as for too old an engine, says why itself.
      const said = stripVTControlCharacters(error.message).split('\n').slice(1).join(' ').replace(/\s+/g, ' ');
      throw warmUp ? new Unavailable(`${peer.name} said: ${said.trim().slice(-300)}`) : error;
    });
    const rewards = await peer.rewards(dir, (args) => runPeer(peer, args, dir));
    if (rewards.length !== trials || rewards.some((reward) => reward !== 1))
      throw new Error(`${peer.name} must earn 1 in each of ${trials} trials, and earned ${JSON.stringify(rewards)}.`);
    return (seconds * 1000) / trials;
  });
}
