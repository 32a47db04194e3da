// Exercism's practice exercises, as Aider's polyglot benchmark ships them.
import path from 'node:path';
import { z } from 'zod';
import { InputError } from '../../common/errors.js';
import { parseJson } from '../../common/text.js';
import { validate } from '../../common/user-files.js';
import { ECOSYSTEMS, TOOL_FOLDERS } from '../../ecosystems/ecosystems.js';
import type { ExerciseLanguage } from '../../ecosystems/exercises.js';
import { LINK_MODE } from '../../repo/git-store.js';
import { type TaskFile, withFiles } from '../../repo/task-file.js';
import { matcherFor } from '../../task/paths.js';
import type { ImportCandidate, ImportContext, ImportedTask } from './candidate.js';
import { findFolders, patchOver, readFolder, readTextIn } from './files.js';

const LANGUAGES = ECOSYSTEMS.flatMap(({ exercises }) => exercises ?? []);
const CONFIG = '.meta/config.json';
const PROMPT_PARTS = ['.docs/introduction.md', '.docs/instructions.md', '.docs/instructions.append.md'];
/** These hold the answer, hints, or what a solved copy has left behind. */
const isWithheld = matcherFor([
  '.{meta,docs,approaches,articles,exercism}',
  '.aider*',
  '{HINTS,HELP,README}.md',
  ...TOOL_FOLDERS.installed,
  'target',
  'build',
]);

const paths = z.array(z.string().transform((file) => path.posix.normalize(file)));
const configSchema = z.object({
  blurb: z.string().catch(''),
  files: z.object({ solution: paths.min(1), test: paths.min(1), example: paths.default([]) }),
});
type ExerciseConfig = z.output<typeof configSchema>;

async function readConfig(dir: string): Promise<ExerciseConfig> {
  const value = parseJson((await readTextIn(dir, CONFIG)) ?? '');
  if (value === undefined) throw new InputError(`${CONFIG} is not valid JSON.`, 'Check its commas and brackets.');
  return validate(configSchema, value, () => CONFIG);
}

const languageOf = ({ files }: ExerciseConfig): ExerciseLanguage | undefined =>
  LANGUAGES.find(({ extension }) => files.solution.some((file) => file.endsWith(extension)));

async function readPrompt(dir: string, editable: readonly string[], language: ExerciseLanguage): Promise<string> {
  const parts = await Promise.all(PROMPT_PARTS.map((file) => readTextIn(dir, file)));
  if (!parts[1]?.trim())
    throw new InputError(`${PROMPT_PARTS[1]} is missing or empty.`, 'Write the instructions there.');
  const request =
    `# What to change\n\nWrite your solution in ${editable.map((file) => `\`${file}\``).join(', ')}. ` +
    `Keep the names and signatures that are there: tests that you cannot see will call them. ${language.libraries}`;
  return [...parts, request].flatMap((part) => part?.trim() || []).join('\n\n');
}

/** An example takes the place of the solution file of its name, or else of the only one of its kind. */
function placeExamples(
  examples: readonly TaskFile[],
  editable: readonly string[],
  repo: readonly TaskFile[],
): TaskFile[] {
  return examples.map(({ path: example, content }) => {
    const name = path.posix.basename(example);
    const alike = editable.filter((file) => path.posix.extname(file) === path.posix.extname(example));
    const [first = ''] = alike;
    const isAnonymous = /^(example|exemplar|proof\.ci)\./.test(name);
    const file = isAnonymous
      ? first
      : (alike.find((one) => one.endsWith(`/${name}`)) ?? path.posix.join(path.posix.dirname(first), name));
    if (alike.length === 0 || (isAnonymous && alike.length > 1))
      throw new InputError(`It is not clear which file ${example} replaces.`, `Check "files" in ${CONFIG}.`);
    return { path: file, content, mode: repo.find((one) => one.path === file)?.mode ?? '100644' };
  });
}

async function readExercise(dir: string, id: string, context: ImportContext): Promise<ImportedTask> {
  const config = await readConfig(dir);
  const language = languageOf(config);
  if (language === undefined) {
    const known = LANGUAGES.map(({ name }) => name).join(', ');
    throw new InputError(`The language of ${config.files.solution[0]} is not supported.`, `These are: ${known}.`);
  }
  const all = await readFolder(dir, '', (file) => isWithheld(file) && !file.startsWith('.meta'));
  const named = (file: string): TaskFile => {
    const found = all.find((one) => one.path === file && one.mode !== LINK_MODE);
    if (!found)
      throw new InputError(`${file} is missing, or not a plain file.`, `Add it, or take it out of ${CONFIG}.`);
    return found;
  };
  [...config.files.solution, ...config.files.test].forEach(named);
  const examples = config.files.example.map(named);
  const isTestPath = matcherFor(language.testPaths);
  const isTest = (file: string): boolean => config.files.test.includes(file) || isTestPath(file);
  const shown = all.filter(({ path: file }) => !isWithheld(file) && !config.files.example.includes(file));

  const adapted = language.adapt({
    repo: shown.filter((file) => !isTest(file.path)),
    tests: shown.filter((file) => isTest(file.path)),
    meta: all.filter((file) => file.path.startsWith('.meta/')),
    note: (text) => context.note(text),
  });
  const editable = config.files.solution.filter((file) => path.posix.basename(file) !== language.manifest);
  const repo = withFiles(adapted.repo, language.ignored ? [{ path: '.gitignore', content: language.ignored }] : []);
  if (/^refactor/i.test(config.blurb))
    context.note('It asks for a refactoring, so its tests may pass with no change, and then it cannot be run.');
  if (language.needs && !context.image)
    context.note(
      `It needs ${language.needs}, which the default image lacks: use --image, or bubblewrap on a host that has it.`,
    );
  if (examples.length === 0) context.note('It has no example, so the task is unchecked.');
  return {
    id,
    prompt: await readPrompt(dir, editable, language),
    settings: {
      classification: 'public',
      ...(context.image && { image: context.image }),
      scope: [...(language.sources ?? editable), ...language.testPaths],
      ...adapted.settings,
      tests: { ...adapted.settings.tests, paths: [...language.testPaths, ...(language.fixed ?? [])] },
    },
    repo,
    hiddenFiles: adapted.tests,
    solution:
      examples.length > 0 ? await patchOver(context.scratch, repo, placeExamples(examples, editable, repo)) : null,
  };
}

export async function* findExercises(root: string): AsyncGenerator<ImportCandidate> {
  for (const dir of await findFolders(root, CONFIG)) {
    const config = await readConfig(dir).catch(() => null);
    const id = [config && languageOf(config)?.name, path.basename(path.resolve(dir))].filter(Boolean).join('-');
    yield { id, source: dir, read: (context) => readExercise(dir, id, context) };
  }
}
