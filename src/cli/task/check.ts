import { addToPrompt } from '../../authoring/check/add-to-prompt.js';
import { type TaskCheck, checkTasks } from '../../authoring/check/check-tasks.js';
import { EXIT, InputError } from '../../common/errors.js';
import { type LoadedConfig, loadConfig } from '../../config/load.js';
import { applyOverrides } from '../../config/overrides.js';
import { renderChecks, verdictOf } from '../../report/check-view.js';
import { oneLine } from '../../report/terminal.js';
import { findTaskIds } from '../../task/load.js';
import { CHECK_DEPTH } from './commands.js';
import { catchInterrupt } from '../shared/interrupt.js';
import { type CommonFlags, present, tell } from '../shared/output.js';
import { showProgress } from '../shared/progress.js';

export interface CheckFlags extends CommonFlags {
  sandbox?: string;
  quick?: boolean;
  repeat?: number;
  hunks?: number;
  addInterface?: boolean;
}

export async function configForChecks({ config: file, sandbox, repeat }: CheckFlags): Promise<LoadedConfig> {
  if (repeat === 0) throw new InputError('--repeat: 0 runs would check nothing.', 'Give 1 or more.');
  const { config, dir } = await loadConfig(file);
  return { dir, config: applyOverrides(config, { sandbox }) };
}

/** Adds the missing interface to the task's prompt, and marks that check as passed. */
async function addInterface(check: TaskCheck): Promise<void> {
  if (check.interface === null) return;
  const file = await addToPrompt(check.dir, check.interface.section);
  const detail = `added to ${file}: ${check.interface.needs.map(({ text }) => text).join(', ')}`;
  check.checks = check.checks.map((one) => (one.name === 'interface' ? { ...one, status: 'pass', detail } : one));
  check.interface = null;
  tell(`Added an interface section to ${file}`);
}

/** With progress on stderr. After Ctrl-C there are fewer results than `ids`. */
export async function runChecks(loaded: LoadedConfig, ids: readonly string[], flags: CheckFlags): Promise<TaskCheck[]> {
  const depth = flags.quick ? { repeat: 1, hunks: 0 } : CHECK_DEPTH;
  const observer = showProgress();
  let done = 0;
  const interrupt = catchInterrupt();
  try {
    const checks = await checkTasks({
      ...loaded,
      ids,
      repeat: flags.repeat ?? depth.repeat,
      hunks: flags.hunks ?? depth.hunks,
      observer,
      signal: interrupt.signal,
      onChecked: (check) => {
        done++;
        if (ids.length > 1) tell(`[${done}/${ids.length}] ${oneLine(check.id)} ${verdictOf(check)}`);
      },
    });
    if (flags.addInterface) for (const check of checks) await addInterface(check);
    return checks;
  } finally {
    observer.stop();
    interrupt.release();
  }
}

export function offerInterface(checks: readonly TaskCheck[]): void {
  if (checks.some((check) => check.interface !== null))
    tell('\n"task check --add-interface" adds those sections to the prompts.');
}

export async function checkTask(names: string[], flags: CheckFlags): Promise<number> {
  const loaded = await configForChecks(flags);
  const ids = await findTaskIds(loaded.config, names);
  const tasks = await runChecks(loaded, ids, flags);
  const ok = tasks.length === ids.length && tasks.every((task) => task.ok);
  present(flags, { ok, tasks }, (screen) => renderChecks(tasks, screen));
  offerInterface(tasks);
  if (tasks.length < ids.length) return EXIT.interrupted;
  return ok ? EXIT.done : EXIT.incomplete;
}
