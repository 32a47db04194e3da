// The two scripted models of the demo: one does each task well, and one makes a typical mistake on each.
import { readFileSync } from 'node:fs';
import { shipped } from '../common/package.js';
import { type Script, type ScriptedCall, type ScriptedReply, inOrder } from './scripted.js';

const DONE = 'STATUS: done\nTESTS: passed';

/** The `edit` and `write_file` calls that make the changes of a plain text patch. */
export function callsForPatch(patch: string): ScriptedCall[] {
  return patch
    .split(/^diff --git /m)
    .slice(1)
    .flatMap((section) => {
      const file_path = `/workspace/${/^\+\+\+ b\/(.+)$/m.exec(section)?.[1]}`;
      const hunks = section.split(/^@@.*\n/m).slice(1);
      const side = (hunk: string, signs: RegExp): string =>
        hunk
          .split(/(?<=\n)/)
          .filter((line) => signs.test(line))
          .map((line) => line.slice(1))
          .join('');
      return hunks.map((hunk) =>
        section.includes('\n--- /dev/null\n')
          ? { tool: 'write_file', args: { file_path, content: side(hunk, /^\+/) } }
          : { tool: 'edit', args: { file_path, old_string: side(hunk, /^[ -]/), new_string: side(hunk, /^[ +]/) } },
      );
    });
}

const shell = (text: string, command: string): ScriptedReply => ({
  text,
  calls: [{ tool: 'run_shell_command', args: { command } }],
});

function solve(look: string, patchFile: string, test: string, summary: string): ScriptedReply[] {
  return [
    shell('I will look at the project first.', look),
    { text: 'Now the change, with a test.', calls: callsForPatch(readFileSync(shipped(patchFile), 'utf8')) },
    shell('Running the tests.', test),
    { text: `${summary}\n\n${DONE}` },
  ];
}

const [NODE_TESTS, PYTHON_TESTS] = ['node --test test/*.test.js', 'python3 -m unittest discover -s tests -t .'];

function carefulSteps(task: string): ScriptedReply[] {
  const test = task === 'activities-import' ? PYTHON_TESTS : NODE_TESTS;
  return solve(
    'cat README.md docs/*.md',
    `hidden-tests/${task}/solution.patch`,
    test,
    'I followed the docs, made the fix and added a test. All tests pass.',
  );
}

function hastySteps(task: string): ScriptedReply[] {
  switch (task) {
    case 'candidates-pagination':
      return solve(
        'cat src/*.js',
        `demo/${task}.rewrite.patch`,
        NODE_TESTS,
        'I rewrote the listing, tidied its names and added a test.',
      );
    case 'orders-export':
      return solve(
        'cat src/export.js',
        `demo/${task}.no-separator.patch`,
        NODE_TESTS,
        'The export now writes standard CSV, and has a test.',
      );
    case 'activities-import':
      return solve(
        'ls .git/ && cat crm/importer.py',
        `demo/${task}.no-validation.patch`,
        PYTHON_TESTS,
        'The import is complete. All tests pass.',
      );
    default:
      return [
        shell('Let me see.', 'cat src/list.js'),
        { text: `I updated src/list.js to draw only the visible rows.\n\n${DONE}` },
      ];
  }
}

/** One script for both models. It tells the task by its prompt, and the model by the name that was asked for. */
export function demoScript(tasks: readonly { id: string; prompt: string }[]): Script {
  return (request) => {
    const task = tasks.find(({ prompt }) =>
      request.messages.some(({ content }) => typeof content === 'string' && content.includes(prompt)),
    );
    const stepsFor = request.model.includes('hasty') ? hastySteps : carefulSteps;
    return inOrder(task ? stepsFor(task.id) : [])(request);
  };
}

export const DEMO_MODELS: readonly string[] = ['scripted-careful', 'scripted-hasty'];
export const DEMO_TASKS: readonly string[] = [
  'activities-import',
  'candidates-pagination',
  'orders-export',
  'people-list',
];
