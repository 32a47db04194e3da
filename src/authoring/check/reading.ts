// The checks that only read a task.
import { listSome } from '../../common/text.js';
import type { Task } from '../../task/task.js';
import { AnswerSearch } from './answer-leaks.js';
import { asDeclared } from './declarations.js';
import { type CheckResult, findingOf, skipped } from './finding.js';
import { InterfaceSearch, type Need, describeNeed } from './interface.js';
import { readTexts, squash, textsOfCommit } from './source-text.js';
import { isLockFile } from '../../ecosystems/file-kinds.js';
import { TestSearch } from './test-leaks.js';

const MOST_REMARKS = 10;

type Readable = Pick<Task, 'prompt' | 'store' | 'hiddenFiles' | 'solution' | 'isTestPath'> & {
  repo: { commit: string };
};

/** Goes once through all that an agent can read. `hiddenNames` are the tests that only a fix passes. */
export async function readTask(
  task: Readable,
  hiddenNames: readonly string[],
): Promise<{ leaks: CheckResult; interface: CheckResult; needs: Need[] }> {
  const changes =
    task.solution?.changes.filter((change) => !task.isTestPath(change.path) && !isLockFile(change.path)) ?? [];
  const hiddenFiles = await readTexts(task.store, task.hiddenFiles);
  const fixedFiles = await readTexts(
    task.store,
    changes.flatMap(({ after }) => after ?? []),
  );
  const tests = new TestSearch(hiddenFiles, hiddenNames);
  const answer = new AnswerSearch(changes, fixedFiles);
  const names = new InterfaceSearch(changes, hiddenFiles);

  const prompt = task.prompt.normalize();
  tests.see('the prompt', squash(prompt));
  names.see(prompt, squash(prompt));
  for await (const file of textsOfCommit(task.store, task.repo.commit)) {
    const squashed = squash(file.text);
    tests.see(file.path, squashed);
    answer.see(file, squashed);
    names.see(file.text, squashed);
  }

  const remarks = [tests.remarks((file) => task.isTestPath(file)), answer.remarks(prompt)];
  const needs = await asDeclared(names.needs, fixedFiles);
  const unknowable = `the hidden tests need what only the reference fix holds: ${listSome(needs.map(describeNeed), 12)}`;
  return {
    leaks: findingOf('leaks', 'neither the repo nor the prompt holds a hidden test or the fix', {
      problems: remarks.flatMap(({ problems }) => problems).slice(0, MOST_REMARKS),
      warnings: remarks.flatMap(({ warnings }) => warnings).slice(0, MOST_REMARKS),
    }),
    interface:
      task.solution === null
        ? skipped('interface', 'there is no reference fix')
        : findingOf('interface', 'the hidden tests need no name or string that only the fix holds', {
            warnings: needs.length > 0 ? [unknowable] : [],
          }),
    needs,
  };
}
