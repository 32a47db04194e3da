// What the user says of a project's tasks, in place of what is detected.
import { parse } from 'yaml';
import { InputError } from '../../common/errors.js';
import { parseUserYaml, readUserText } from '../../common/user-files.js';
import { TEST_PATHS } from '../../ecosystems/file-kinds.js';
import { likelyFormat } from '../../ecosystems/reports/test-formats.js';
import { matcherFor } from '../../task/paths.js';
import { taskSchema } from '../../task/schema.js';
import type { TaskSettings } from '../write.js';

export type OwnSettings = Omit<TaskSettings, 'tests' | 'repo'> & { tests?: Partial<TaskSettings['tests']> };

export const testMatcher = ({ tests }: OwnSettings): ((file: string) => boolean) =>
  matcherFor(tests?.paths ?? TEST_PATHS);

// A Dockerfile would have to lie in each task's folder.
const ownSchema = taskSchema
  .omit({ repo: true, dockerfile: true })
  .extend({ tests: taskSchema.shape.tests.partial().optional() });

export async function readOwnSettings(file: string | undefined, testCommand: string | undefined): Promise<OwnSettings> {
  const text = file === undefined ? '' : await readUserText(file);
  if (text === null) throw new InputError(`${file} is missing.`, 'Check the path after --settings.');
  if (testCommand?.trim() === '') throw new InputError('--test-command is empty.', 'Give a shell command.');
  parseUserYaml(text, file ?? '', ownSchema);
  // As written: the schema's own result has every default filled in, and times in milliseconds.
  const own = (parse(text, (_, value) => value ?? undefined, { merge: true }) ?? {}) as OwnSettings;
  const hidden = testCommand ?? own.tests?.hidden;
  if (hidden === undefined) return own;
  const format = own.tests?.format ?? likelyFormat(String(hidden));
  return { ...own, tests: { ...own.tests, format, hidden } };
}
