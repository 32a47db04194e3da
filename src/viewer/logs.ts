// What the agent and the tests printed, and each failed test with its own message.
import path from 'node:path';
import { namesIn } from '../bundle/documents.js';
import { TRIAL_FILES, plainName } from '../bundle/layout.js';
import { type StoredTrial, gradeDirOf } from '../bundle/reader.js';
import type { TrialDetails } from '../bundle/trial-schema.js';
import { withoutColors } from '../common/text.js';
import { MiB } from '../common/units.js';
import { WHOLE_SUITE } from '../ecosystems/reports/formats.js';
import { failureMessages } from '../ecosystems/reports/messages.js';
import { formatCount } from '../report/wording.js';
import type { ContentFilter } from './content-filter.js';
import type { ClippedText, FailedTest, LogFile, TestOutput } from './documents.js';

/** Only the messages of a report reach the page, so even report.html can take them from a large one. */
const LARGEST_REPORT = 80 * MiB;
const MOST_MESSAGES = 500;
const SHORTEST_MESSAGE = 1000;
/** Such a report is for a program, and is not shown. */
const XML_OR_JSON = /^\s*(<[?a-z]|\{\s*")|^\{"\w+":/m;

/** Relative to the trial's folder `dir`. */
function filesIn(folder: string, dir: string): string[] {
  const names = namesIn(folder)
    .map(plainName)
    .filter((name) => /^\w[\w.-]*\.(log|txt|xml)$/.test(name));
  return [...new Set(names)].sort().map((name) => path.relative(dir, path.join(folder, name)));
}

/** The logs and reports of its latest grade. */
export const testFiles = (dir: string, trial: StoredTrial | undefined): string[] =>
  filesIn(path.join(trial ? gradeDirOf(trial) : dir, TRIAL_FILES.tests), dir);

export const outputFiles = (dir: string): string[] => [
  TRIAL_FILES.stdout,
  TRIAL_FILES.stderr,
  ...filesIn(path.join(dir, TRIAL_FILES.services), dir),
];

/** A log's verdict is at its end, so a long one loses its middle. */
function bothEnds(plain: string, most: number, filter: ContentFilter): ClippedText {
  const text = filter.masked(plain);
  const [half, cut] = [Math.floor(most / 2), text.length - most];
  if (cut <= 0) return filter.excerpt(text, Infinity);
  const ends = `${text.slice(0, half)}\n\n[${formatCount(cut)} characters left out]\n\n${text.slice(-half)}`;
  return { ...filter.excerpt(ends, Infinity), cut };
}

function logOf(name: string, printed: string, filter: ContentFilter): LogFile {
  const plain = withoutColors(printed);
  const content = { value: bothEnds(plain, filter.limits.logChars, filter) };
  return { name, content, ...(plain !== printed && { lacksColors: true }) };
}

export async function readLog(dir: string, name: string, filter: ContentFilter): Promise<LogFile> {
  const log = await filter.text(path.join(dir, name));
  return log.gap ? { name, content: log } : logOf(name, log.value, filter);
}

/** The names come from the grade, and so no planted test is among them. */
export async function readTests(
  dir: string,
  names: readonly string[],
  evidence: TrialDetails['evidence'],
  filter: ContentFilter,
): Promise<TestOutput> {
  const [logs, reports]: [LogFile[], string[]] = [[], []];
  const said = new Map<string, { file: string; messages: Map<string, string> }>();
  for (const file of names) {
    const { name: suite, ext } = path.parse(file);
    const text = await filter.text(path.join(dir, file), ext === '.log' ? undefined : LARGEST_REPORT);
    if (text.gap) {
      logs.push({ name: file, content: text });
      continue;
    }
    if (ext !== '.log' && XML_OR_JSON.test(text.value.slice(0, 10_000))) reports.push(file);
    else logs.push(logOf(file, text.value, filter));
    // A suite with no list of tests has only its log to speak for it.
    const messages = ext === '.log' ? new Map([[WHOLE_SUITE, withoutColors(text.value)]]) : failureMessages(text.value);
    if (ext === '.log' || messages.size > 0)
      said.set(suite, {
        file,
        messages: new Map([...messages].map(([name, text]) => [filter.everyString(name), text])),
      });
  }

  const own = [...(said.get('own')?.messages.keys() ?? [])].filter((name) => name !== WHOLE_SUITE);
  const [hidden = [], regression = []] = [evidence?.hidden.failedNames, evidence?.regression.failedNames];
  const { partChars, timelineChars } = filter.limits;
  const room = timelineChars / Math.max(1, hidden.length + regression.length + own.length);
  const most = Math.floor(Math.max(SHORTEST_MESSAGE, Math.min(partChars, room)));
  const withMessages = (tests: readonly string[], ...suites: string[]): FailedTest[] =>
    tests.slice(0, MOST_MESSAGES).map((name) => {
      const source = suites.map((suite) => said.get(suite)).find((one) => one?.messages.has(name));
      const message = source?.messages.get(name);
      return {
        name,
        message: source && message?.trim() ? { ...bothEnds(message, most, filter), file: source.file } : null,
      };
    });
  const failed = {
    hidden: withMessages(hidden, 'hidden'),
    regression: withMessages(regression, 'public', 'hidden'),
    own: withMessages(own, 'own'),
  };
  return { failed, logs, reports };
}
