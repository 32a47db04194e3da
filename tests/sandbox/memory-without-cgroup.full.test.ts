import { expect, it } from 'vitest';
import { describeOn } from '../support/engines.js';
import { makeProject, sh } from '../support/project.js';

const python = (code) =>
  `python3 -c 'import mmap, os, subprocess, sys, time\n${code}' && echo 42 > answer.txt && echo Done.`;
const HOLD = 'x = b"x" * 200_000_000';

const CASES = {
  // Each holds its memory until one of them has died.
  'three-of-200-mb': [
    'out_of_memory',
    `for _ in range(3):\n  if os.fork() == 0: ${HOLD}; time.sleep(120); os._exit(0)\nsys.exit(os.wait()[1] != 0)`,
  ],
  'one-and-a-scratch-file': [
    'out_of_memory',
    `os.system("head -c 250000000 /dev/zero >/tmp/big"); ${HOLD}; time.sleep(120)`,
  ],
  'three-that-share-200-mb': [
    'accepted',
    `${HOLD}\nfor _ in range(2):\n  if os.fork() == 0: time.sleep(0.3); os._exit(0)\nos.wait(); os.wait()\nfor _ in range(100): subprocess.run(["true"])`,
  ],
  'one-that-only-reserves': ['accepted', 'x = mmap.mmap(-1, 2**30, flags=mmap.MAP_PRIVATE); time.sleep(0.2)'],
};

describeOn(['bubblewrap', 'bubblewrap-user'], 'a limit of 384 MiB', (engine) => {
  it('gives the same verdicts with a cgroup and without', async () => {
    const agents = Object.fromEntries(Object.entries(CASES).map(([name, [, code]]) => [name, sh(python(code))]));
    const { trial } = await makeProject({ engine, config: { agents, sandbox: { memory: '384MiB' } } }).run();
    for (const [name, [outcome]] of Object.entries(CASES))
      expect([name, trial(name).outcome, trial(name).process.oomKilled]).toEqual([
        name,
        outcome,
        outcome !== 'accepted',
      ]);
  });
});
