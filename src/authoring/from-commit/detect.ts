// The keys of task.yaml that run a commit's tests.
import { listSome } from '../../common/text.js';
import { type Detected, type Project, type Suite, inFolder, ownerOf } from '../../ecosystems/detection.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import type { TaskSettings } from '../write.js';

export interface Detection {
  /** Null if no way to run the tests was found. */
  settings: Pick<TaskSettings, 'toolchains' | 'setup' | 'env' | 'build' | 'tests'> | null;
  runner: string | null;
  /** The tests to run. With none, the whole suite must. */
  files: string[];
  warnings: string[];
}

/** Several packages, each run from its own folder, with their JUnit reports joined into one. A missing one spoils it. */
function joined(parts: readonly { dir: string; command: string }[]): string {
  const [only] = parts;
  if (only && parts.length === 1) return inFolder(only.dir, only.command);
  const runs = parts.flatMap(({ dir, command }, at) => [
    `(TRIALBOX_REPORT="$TRIALBOX_REPORT.${at}"; ${inFolder(dir, command)}) || status=1`,
    `report="$report<testsuite name='${dir.replace(/[^\w./-]/g, '_')}'>$(cat "$TRIALBOX_REPORT.${at}" || echo '<missing>')</testsuite>"`,
  ]);
  return [
    'status=0 report=',
    ...runs,
    `printf '<testsuites>%s</testsuites>' "$report" >"$TRIALBOX_REPORT"`,
    'exit $status',
  ].join('\n');
}

function testsOf(first: Suite, all: readonly Suite[]): { tests: TaskSettings['tests']; warnings: string[] } {
  const suites = first.format === 'junit' ? all.filter(({ format }) => format === 'junit') : [first];
  const publicParts = suites.flatMap(({ dir, public: command }) => (command === null ? [] : [{ dir, command }]));
  const left = all.filter((suite) => !suites.includes(suite)).map(({ dir }) => dir);
  return {
    tests: {
      format: first.format,
      ...(publicParts.length > 0 && { public: joined(publicParts) }),
      hidden: joined(suites.map(({ dir, hidden }) => ({ dir, command: hidden }))),
    },
    warnings: [
      ...(left.length > 0
        ? [`the commit's tests in ${listSome(left)} are not run: their reports cannot be joined`]
        : []),
      ...(first.format === 'exit-code'
        ? [`no runner with a report was found, so all of "${first.runner}" counts as one test`]
        : []),
    ],
  };
}

async function viaMake(project: Project): Promise<Detected | null> {
  const target = /^(test|check) *:/m.exec(await project.read('Makefile'))?.[1];
  const command = `make ${target}`;
  return target
    ? { suites: [{ dir: '.', runner: command, format: 'exit-code', hidden: command, public: null }], warnings: [] }
    : null;
}

export async function detectTests(
  project: Project,
  hiddenFiles: readonly string[],
  fixFiles: readonly string[],
): Promise<Detection> {
  const candidates = [...new Set(hiddenFiles.map((file) => ownerOf(file, project)))];
  const options = [];
  for (const language of ECOSYSTEMS.flatMap(({ detector }) => detector ?? [])) {
    const files: string[] = [];
    for (const file of candidates) if (await language.isTestFile(file, project)) files.push(file);
    const anchor = files[0] ?? fixFiles.find((file) => language.source.test(file));
    if (anchor !== undefined) options.push({ language, files, anchor });
  }
  const [best, ...others] = options.sort((a, b) => b.files.length - a.files.length);
  const detected = (best && (await best.language.detect(project, best.files, best.anchor))) ?? (await viaMake(project));
  const files = best?.files ?? [];
  const { suites = [], warnings = [], ...environment } = detected ?? {};
  if (suites[0] === undefined) return { settings: null, runner: null, files, warnings };
  const { tests, warnings: ofTests } = testsOf(suites[0], suites);
  const foreign = others.flatMap((other) => other.files);
  return {
    settings: { ...environment, tests },
    runner: suites[0].runner,
    files,
    warnings: [
      ...warnings,
      ...ofTests,
      ...(foreign.length > 0 ? [`tests in another language are not run: ${listSome(foreign)}`] : []),
    ],
  };
}
