import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const REPORT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error("\\npeak KiB", process.resourceUsage().maxRSS))';

const TRIVIAL_TASK = {
  'tasks/answer/prompt.md': 'Write 42 to answer.txt.\n',
  'tasks/answer/task.yaml': 'tests: { format: exit-code, hidden: sh hidden/check.sh }\n',
  'tasks/answer/repo/answer.txt': '0\n',
  'hidden-tests/answer/files/hidden/check.sh': '[ "$(cat answer.txt)" = 42 ]\n',
  'hidden-tests/answer/solution.patch': '--- a/answer.txt\n+++ b/answer.txt\n@@ -1 +1 @@\n-0\n+42\n',
};

/**
 * Runs trialbox in a new folder that holds a trivial task and `config`.
 * @param {string[]} args
 * @param {object} [config]
 * @returns {{ seconds: number, peakMB: number, trials: { outcome: string, attempt: number }[], document: object }}
 */
export function measure(args, config = {}) {
  const cwd = mkdtempSync(path.join(tmpdir(), 'trialbox-bench-'));
  try {
    for (const [name, text] of Object.entries({ ...TRIVIAL_TASK, 'trialbox.yaml': JSON.stringify(config) })) {
      mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      writeFileSync(path.join(cwd, name), text);
    }
    const startedAt = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', REPORT_PEAK, MAIN, ...args, '--json'], {
      cwd,
      encoding: 'utf8',
      maxBuffer: Infinity,
    });
    const seconds = (performance.now() - startedAt) / 1000;
    if (status !== 0) throw new Error(`trialbox ${args.join(' ')} exited with ${status}:\n${stderr.slice(-2000)}`);
    const document = JSON.parse(stdout);
    const peakMB = (Number(/peak KiB (\d+)/.exec(stderr)?.[1]) * 1024) / 1e6;
    return { seconds, peakMB, trials: document.trials, document };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
