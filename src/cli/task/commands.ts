// The commands that make and check tasks.
import { type Command, Option } from 'commander';
import { CLASSIFICATIONS } from '../../common/classifications.js';
import { define, engineOption, runsOption } from '../shared/define.js';
import { names, wholeNumber } from '../shared/flags.js';
import { addImportCommand } from './import-command.js';

export const CHECK_DEPTH = { repeat: 3, hunks: 20 };

function withCheckOptions(command: Command): Command {
  return command
    .option(
      '--repeat <n>',
      `how often to grade the fix and the empty patch (default: ${CHECK_DEPTH.repeat})`,
      wholeNumber,
    )
    .option('--hunks <n>', `the most hunks of the fix to try removing (default: ${CHECK_DEPTH.hunks})`, wholeNumber)
    .option('--quick', 'the same as --repeat 1 --hunks 0')
    .option('--add-interface', 'add to each prompt the names and strings that only the fix holds')
    .addOption(engineOption());
}

const onlyOption = (): Option =>
  new Option('--only <mark>', 'only weak tasks, or those that nobody or everybody solves').choices([
    'weak',
    'nobody',
    'everybody',
  ]);

function withRepoOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--classification <class>', 'who may see the code (default: ask, or else internal)').choices(
        CLASSIFICATIONS,
      ),
    )
    .option('--settings <file>', 'keys of task.yaml that replace the detected ones')
    .option('--leave-out <globs>', 'files to keep out of the tasks', names)
    .option('--allow-secrets', 'go on although files hold likely secrets')
    .option('-y, --yes', 'ask nothing');
}

export function addTaskCommands(program: Command): void {
  const task = program.command('task').description('make and check tasks');

  withRepoOptions(
    define(task, {
      name: 'from-repo',
      summary: 'make many checked tasks of a repo: past commits, functions to write again, and planted bugs',
      example: 'task from-repo ../shop --count 200',
      load: async () => (await import('./from-repo.js')).taskFromRepo,
    })
      .argument('<repo>', 'the folder or URL of a git repo, which is only read')
      .option('--count <n>', 'how many tasks of this repo to end with', wholeNumber, 200)
      .option('--from <sources>', 'history, rebuild or bug (default: all)', names)
      .option('--writer <model>', 'a model of the config, to write the opening of each prompt')
      .option('--issues <url>', "the API of the repo's issues, to quote those that commits close")
      .option('--jobs <n>', 'test runs at once (default: half the cores, and at most 8)', wholeNumber),
  ).addOption(engineOption());

  define(task, {
    name: 'list',
    summary: 'show each task with its source, its strength and how past runs fared on it',
    example: 'task list',
    load: async () => (await import('./list.js')).listTasks,
  })
    .argument('[names...]', 'tasks, by name or glob (default: all)')
    .option('--prompts', 'also show what each prompt says before its examples')
    .addOption(onlyOption())
    .addOption(runsOption());

  define(task, {
    name: 'drop',
    summary: 'move tasks out of the way, into the folders .dropped',
    example: 'task drop shop-bug-3fa2c1',
    load: async () => (await import('./list.js')).dropTasks,
  })
    .argument('[names...]', 'tasks, by name or glob')
    .addOption(onlyOption())
    .addOption(runsOption());

  define(task, {
    name: 'new',
    summary: 'write a small working task, to edit into your own',
    example: 'task new fix-login',
    load: async () => (await import('./new.js')).newTask,
  })
    .argument('<name>', 'the name of its folders')
    .option('--language <name>', 'of its code and tests: javascript (the default) or python');

  withCheckOptions(
    define(task, {
      name: 'check',
      summary: 'prove that tasks can tell a fix from none, and leak no answer',
      example: 'task check fix-login',
      load: async () => (await import('./check.js')).checkTask,
    }).argument('[names...]', 'tasks, by name or glob (default: all)'),
  );

  withCheckOptions(
    withRepoOptions(
      define(task, {
        name: 'from-commit',
        summary: 'make tasks of commits that fix something and test it, and check them',
        example: 'task from-commit ../shop main~20..main',
        load: async () => (await import('./from-commit.js')).taskFromCommit,
      }),
    )
      .argument('<repo>', 'the folder or URL of a git repo, which is only read')
      .argument('<commits...>', 'commits, or ranges such as v1.0..main')
      .option('--name <name>', "for the task (default: the repo's name and the commit)")
      .option('--limit <n>', 'stop after writing this many tasks', wholeNumber)
      .option('--test-command <command>', 'runs the hidden tests; {files} stands for those of the commit')
      .option('--new-dependencies', "start from the commit's own manifests and lock files")
      .option('--keep', 'keep the tasks of a range that fail their check')
      .option('--no-check', 'only write the tasks'),
  );

  addImportCommand(task);
}
