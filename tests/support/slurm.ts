// A real Slurm that only the test can reach.
import { once } from 'node:events';
import { chmodSync, existsSync } from 'node:fs';
import path from 'node:path';
import { execa, execaSync } from 'execa';
import { expect, inject, vi } from 'vitest';
import { ROOT, tempDir, writeFiles } from './files.js';

const PROGRAMS = ['/usr/sbin/slurmctld', '/usr/sbin/slurmd', '/usr/sbin/munged', '/usr/bin/sbatch', '/bin/ip'];
const NAMESPACES = ['--net', '--uts', '--pid', '--fork', '--kill-child', '--mount-proc'];

export function whySlurmIsAbsent() {
  if (process.getuid() !== 0) return 'a private Slurm needs root';
  const missing = PROGRAMS.find((program) => !existsSync(program));
  if (missing) return `${missing} is missing; install slurmctld, slurmd, slurm-client, munge and iproute2`;
  const network = 'ip link add name lan type bridge && ip link add name one type veth peer name two';
  const { failed, stderr } = execaSync('unshare', [...NAMESPACES, 'sh', '-c', network], { reject: false });
  return failed ? `namespaces with a bridge cannot be made: ${stderr}` : inject('absent').bubblewrap;
}

/** `env` leads the Slurm commands of any process to this cluster. `slurm(command, ...args)` runs one. */
export async function startSlurm() {
  const dir = tempDir();
  const script = path.join(ROOT, 'tests/support/slurm-cluster.sh');
  const cluster = execa('unshare', [...NAMESPACES, 'sh', script, dir], { reject: false });
  const failure = await Promise.race([once(cluster.stdout, 'data').then(() => null), cluster]);
  if (failure) throw new Error(`Slurm did not start: ${failure.stderr}`);

  for (const command of ['sbatch', 'squeue', 'scancel', 'scontrol', 'sinfo']) {
    const wrapper = `#!/bin/sh\nexec nsenter --target ${cluster.pid} --net /usr/bin/${command} "$@"\n`;
    writeFiles(dir, { [`bin/${command}`]: wrapper });
    chmodSync(path.join(dir, 'bin', command), 0o755);
  }
  const env = { PATH: `${dir}/bin:${process.env.PATH}`, SLURM_CONF: path.join(dir, 'slurm.conf') };
  const slurm = async (command, ...args) => (await execa(path.join(dir, 'bin', command), args, { env })).stdout;
  const stop = async () => {
    cluster.stdin.end();
    await cluster;
  };
  const states = () => slurm('sinfo', '--noheader', '--partition=main', '--format=%D %T');
  await vi.waitFor(async () => expect(await states()).toBe('2 idle'), { timeout: 60_000, interval: 250 });
  return { env, slurm, stop };
}
