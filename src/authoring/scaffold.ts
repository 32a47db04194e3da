// The task that `task new` writes: small enough to read at a glance, and sound as it stands.
import type { ExampleTask } from '../ecosystems/example.js';
import type { TaskDraft } from './write.js';

export const SETTING_COMMENTS = {
  classification: 'public | synthetic | internal | confidential',
  scope: 'Where changes belong.',
  publicNames: 'Names that must still be there afterwards.',
  targetTime: 'full efficiency points at or under this',
  tests: 'Shell commands. Each writes its report to the file $TRIALBOX_REPORT.',
};

export function scaffold(id: string, example: ExampleTask): TaskDraft {
  const { file, around, faulty, fixed, others, hidden, scope, tests } = example;
  const [before, after] = around;
  const text = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join('');
  const filesOf = (files: Record<string, string>): { path: string; content: string }[] =>
    Object.entries(files).map(([path, content]) => ({ path, content }));
  const range = `1,${before.length + 1 + after.length}`;
  return {
    id,
    prompt:
      'Titles with stray spaces get broken links: `slugify` turns " My  Post" into "-my--post".\n\n' +
      'A slug should have one dash between words, and none at its start or end.',
    settings: { classification: 'internal', scope, publicNames: ['slugify'], targetTime: '2m', tests },
    comments: SETTING_COMMENTS,
    repo: filesOf({ [file]: text([...before, faulty, ...after]), ...others }),
    hiddenFiles: filesOf(hidden),
    solution: text([
      ...[`diff --git a/${file} b/${file}`, `--- a/${file}`, `+++ b/${file}`, `@@ -${range} +${range} @@`],
      ...[...before.map((line) => ` ${line}`), `-${faulty}`, `+${fixed}`, ...after.map((line) => ` ${line}`)],
    ]),
  };
}
