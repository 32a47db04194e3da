// Adds steps to the Dockerfile of an imported task.
import { type TaskFile, withFiles } from '../../repo/task-file.js';

/** A Dockerfile and the other files of its context. */
export interface ImageFiles {
  dockerfile: string;
  context: readonly TaskFile[];
}

/** It is written as a JSON array, in which Docker fills in no variable and no text can start another step. */
export const runStep = (script: string): string => `RUN ${JSON.stringify(['/bin/sh', '-c', script])}`;

/** Docker would fill in a variable after a `$` in either path. */
export const copyStep = (from: string, to: string): string =>
  `COPY ${JSON.stringify([from, to].map((place) => place.replaceAll('$', '\\$')))}`;

export function withSteps({ dockerfile, context }: ImageFiles, steps: readonly string[]): TaskFile[] {
  return withFiles(context, [{ path: 'Dockerfile', content: `${dockerfile.trimEnd()}\n\n${steps.join('\n')}\n` }]);
}
