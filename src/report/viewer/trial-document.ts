// All that the viewer shows of one trial. The trial may still be running, or its record may be damaged.
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { namesIn } from '../../bundle/documents.js';
import { TRIAL_FILES, plainName, trialDir } from '../../bundle/layout.js';
import { type Bundle, type StoredTrial, gradeDirOf, readBoundaries } from '../../bundle/reader.js';
import { trialSchema } from '../../bundle/trial-schema.js';
import { messageOf } from '../../common/errors.js';
import { MAX_POINTS } from '../../grading/score.js';
import { formatCount } from '../wording.js';
import type { Content, Excerpt, LogFile, TrialDocument } from './documents.js';
import { type Lens, withoutFolder } from './lens.js';
import { viewPatch } from './patch.js';
import { failuresIn } from './test-failures.js';
import { readTimeline } from './timeline.js';

const OUTPUT = [TRIAL_FILES.stdout, TRIAL_FILES.stderr];

/** Relative to the trial's folder: the logs and reports of its latest grade. */
function testLogs(dir: string, trial: StoredTrial | undefined): string[] {
  const folder = path.join(trial ? gradeDirOf(trial) : dir, TRIAL_FILES.tests);
  const names = namesIn(folder)
    .map(plainName)
    .filter((name) => /^\w+\.(log|txt|xml)$/.test(name));
  return [...new Set(names)].sort().map((name) => path.relative(dir, path.join(folder, name)));
}

/** A log's verdict is at its end, so a long one loses its middle. */
function bothEnds(log: string, lens: Lens): Excerpt {
  const text = lens.masked(stripVTControlCharacters(log));
  const [half, cut] = [lens.room.logChars / 2, text.length - lens.room.logChars];
  if (cut <= 0) return lens.excerpt(text, Infinity);
  const ends = `${text.slice(0, half)}\n\n[${formatCount(cut)} characters left out]\n\n${text.slice(-half)}`;
  return { ...lens.excerpt(ends, Infinity), cut };
}

async function readLogs(dir: string, names: readonly string[], lens: Lens): Promise<LogFile[]> {
  const logs: LogFile[] = [];
  for (const name of names) {
    const log = await lens.text(path.join(dir, name));
    const readable = name.endsWith('.xml') ? failuresIn : String;
    logs.push({ name, content: log.gap ? log : { value: bothEnds(readable(log.value), lens) } });
  }
  return logs;
}

function boundariesOf(dir: string, runDir: string): TrialDocument['boundaries'] {
  try {
    const value = readBoundaries(dir);
    return value ? { value } : { gap: 'absent' };
  } catch (error) {
    return { gap: 'unreadable', detail: withoutFolder(messageOf(error), runDir) };
  }
}

/** `id` must be one of the plan. */
export async function trialDocument(
  bundle: Bundle,
  id: string,
  lens: Lens,
  { claimsCanWait = false } = {},
): Promise<TrialDocument> {
  const [dir, trial] = [trialDir(bundle.runDir, id), bundle.trials.find((known) => known.id === id)];
  const patch = await lens.text(path.join(dir, TRIAL_FILES.patch));
  return {
    // Parsing drops all that is not in trial.json, such as the folder.
    record: trial ? trialSchema.parse(trial) : null,
    earlierGrades: trial?.earlierGrades?.map(({ outcome, score, tests }) => ({ outcome, score, tests })) ?? [],
    maxPoints: MAX_POINTS,
    prompt: trial ? await lens.prompt(trial.task) : null,
    details: trial ? await lens.details(trial) : { gap: 'absent' },
    boundaries: boundariesOf(dir, bundle.runDir),
    timeline: await readTimeline(dir, bundle.run, lens, claimsCanWait),
    patch: patch.gap ? patch : { value: viewPatch(patch.value, lens) },
    tests: lens.closed ?? { value: await readLogs(dir, testLogs(dir, trial), lens) },
    output: await readLogs(dir, OUTPUT, lens),
  };
}

/** One of the files that the viewer shows in part, whole and masked. */
export async function wholeFile(bundle: Bundle, id: string, name: string, lens: Lens): Promise<Content<string>> {
  const [dir, trial] = [trialDir(bundle.runDir, id), bundle.trials.find((known) => known.id === id)];
  const { patch, model, events, network } = TRIAL_FILES;
  if (![...OUTPUT, patch, model, events, network, ...testLogs(dir, trial)].includes(name)) return { gap: 'absent' };
  const file = await lens.text(path.join(dir, name));
  return file.gap ? file : { value: lens.masked(file.value) };
}
