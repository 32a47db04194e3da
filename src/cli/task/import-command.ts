import { type Command, Option } from 'commander';
import { CLASSIFICATIONS } from '../../common/classifications.js';
import { define, engineOption } from '../shared/define.js';
import { names } from '../shared/flags.js';

export function addImportCommand(task: Command): void {
  define(task, {
    name: 'import',
    summary: "make tasks of Aider's polyglot exercises, Harbor tasks or SWE-bench rows",
    example: 'task import polyglot-benchmark --format aider --only "python-*"',
    load: async () => (await import('./import.js')).importTask,
  })
    .argument('<path>', 'a folder that holds exercises or tasks, at any depth, or a file of rows')
    .addOption(
      new Option('--format <format>', 'what it holds').choices(['aider', 'harbor', 'swe-bench']).makeOptionMandatory(),
    )
    .option('--only <names>', 'only these tasks, by name or glob', names)
    .option('--check', 'run the tests first, and skip each task that cannot tell its fix from none')
    .option('--image <name>', 'the image for every task, in place of its own')
    .option('--repo <clone>', "for SWE-bench: take the code from this clone, and not from each row's image")
    .addOption(
      new Option(
        '--classification <class>',
        'who may see the tasks (default: public for aider, else internal)',
      ).choices(CLASSIFICATIONS),
    )
    .addOption(engineOption());
}
