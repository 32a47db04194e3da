// The `serve` command of the Slurm tests. It notes in the file "requests" what happens on which node. With a file
// hold-<node> it answers no agent, and with break-<node> it fails to start.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { startScriptedModel } from '../../dist/models/scripted.js';

const node = process.env.SLURMD_NODENAME;
const note = (event) => appendFileSync('requests', `${node} ${event}\n`);

/** However slow one node is, the other cannot finish the run alone. A script cannot await, so this blocks. */
function waitForBothNodes() {
  const haveBeenHeard = () => ['n1', 'n2'].every((name) => readFileSync('requests', 'utf8').includes(name));
  while (!haveBeenHeard()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
}

if (existsSync(`break-${node}`)) {
  note('broke');
  throw new Error(`no GPU on ${node}`);
}

await startScriptedModel(({ messages }) => {
  if (messages[0].content !== 'work') return { text: 'Ready.' };
  if (existsSync(`hold-${node}`)) {
    note('held');
    return { delayMs: 600_000 };
  }
  note('answered');
  waitForBothNodes();
  return { text: '42' };
}, Number(process.argv[2]));
