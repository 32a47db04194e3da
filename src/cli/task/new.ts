import path from 'node:path';
import { scaffold } from '../../authoring/scaffold.js';
import { writeTask } from '../../authoring/write.js';
import { EXIT, InputError } from '../../common/errors.js';
import { shellLine } from '../../common/shell.js';
import { loadConfig } from '../../config/load.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { fields, oneLine, sections } from '../../report/terminal.js';
import { type CommonFlags, TRIALBOX, present } from '../shared/output.js';

export async function newTask(name: string, flags: CommonFlags & { language?: string }): Promise<number> {
  const examples = ECOSYSTEMS.flatMap(({ example }) => example ?? []);
  const example = examples.find(({ language }) => language === (flags.language?.toLowerCase() ?? language));
  if (example === undefined)
    throw new InputError(
      `--language: there is no example in "${flags.language}".`,
      `Choose ${examples.map(({ language }) => language).join(' or ')}.`,
    );
  const task = await writeTask((await loadConfig(flags.config)).config, scaffold(name, example));
  const shown = (dir: string, file: string): string => oneLine(path.join(path.relative('', dir), file));
  const check = shellLine(['task', 'check', name, ...(flags.config === undefined ? [] : ['--config', flags.config])]);
  present(flags, task, (screen) =>
    sections(
      `Wrote a small task that works. Put your own in its place:`,
      fields(
        [
          [shown(task.dir, 'prompt.md'), 'what the agent is asked'],
          [shown(task.dir, 'repo/'), 'the code that it starts from'],
          [shown(task.dir, 'task.yaml'), 'how the tests run'],
          [shown(task.hiddenDir, 'files/'), 'tests that it never sees'],
          [shown(task.hiddenDir, 'solution.patch'), 'your own fix, from "git diff --binary"'],
        ],
        screen,
      ),
      oneLine(`Then run: ${TRIALBOX} ${check}`),
    ),
  );
  return EXIT.done;
}
