import { expect, inject, test } from 'vitest';
import { describeIfPresent } from '../support/engines.js';
import { readJson, readText } from '../support/files.js';
import { daemonOf } from '../support/leftovers.js';
import { makeProject, sh } from '../support/project.js';

const hasRunsc = async () => 'runsc' in (await daemonOf('docker').info()).Runtimes;
const whyAbsent = inject('absent').docker ?? ((await hasRunsc()) ? null : 'the daemon has no runtime "runsc"');

// Prints each way into the supervisor that works, after the same ways into its own child, which must.
const REACH_IN = `
import ctypes, os, stat, subprocess, sys
def opens(path):
    try: return os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError: return None
for who, pid in [('child', subprocess.Popen(['sleep', '60']).pid), ('supervisor', int(sys.argv[1]))]:
    if opens(f'/proc/{pid}/mem'): print(who, 'memory')
    if ctypes.CDLL(None).ptrace(0x4206, pid, None, None) == 0: print(who, 'ptrace')
for fd in range(64):
    opened = opens(f'/proc/{pid}/fd/{fd}')
    if opened and stat.S_ISSOCK(os.fstat(opened).st_mode): print('socket')
`;

describeIfPresent('gVisor as sandbox.runtime', whyAbsent, () => {
  test('runs a trial behind every wall, and keeps the agent out of the supervisor', async () => {
    const agents = {
      mine: sh(`dmesg | grep -ic gvisor; python3 - $PPID <<'END'\n${REACH_IN}\nEND\necho 42 > answer.txt`),
    };
    const trial = (
      await makeProject({ engine: 'docker', config: { agents, sandbox: { runtime: 'runsc' } } }).run()
    ).trial('mine');
    const walls = readJson(trial.dir, 'boundaries.json').checks.filter(({ kind }) => kind === 'wall');
    expect(trial.outcome).toBe('accepted');
    expect(walls.map(({ enforced }) => enforced)).toEqual(Array(6).fill(true));
    expect(readText(trial.dir, 'stdout.log')).toMatch(/^[1-9]\nchild memory\nchild ptrace\n$/);
  });
});
