// The formats of `bundle export`. Each writes into a draft folder, and says what it has written.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { readAudit } from '../../audit/read-audit.js';
import { setupName } from '../../stats/summary.js';
import type { ContentReader } from '../../bundle/content.js';
import { readSigner } from '../../bundle/integrity/keys.js';
import { TRIAL_FILES } from '../../bundle/layout.js';
import { type Bundle, type StoredTrial, readBundle } from '../../bundle/reader.js';
import { trajectoryOf } from '../../bundle/sharing/atif.js';
import { LEVELS, type Level } from '../../bundle/sharing/documents.js';
import { exportRun, inspectForExport } from '../../bundle/sharing/export.js';
import type { Holdings } from '../../bundle/sharing/holdings.js';
import { type Prediction, predictionOf } from '../../bundle/sharing/predictions.js';
import { makePrivateDir, toLines } from '../../bundle/writer.js';
import { InputError } from '../../common/errors.js';
import { listSome, plural, suggest } from '../../common/text.js';
import { rebuild } from '../../viewer/derived-files.js';
import { renderPrometheus } from '../../report/prometheus.js';
import { buildReport } from '../../report/run-report.js';

export interface ExportJob {
  runDir: string;
  draft: string;
  level: Level;
  content: ContentReader;
  key?: string | undefined;
  setup?: string | undefined;
  repetition?: number | undefined;
}

export interface Exported extends Holdings {
  /** A file or a folder in the draft. */
  made: string;
  /** The trials whose content it has. */
  trials: StoredTrial[];
  skipped: { trial: string; reason: string }[];
}

export interface ExportFormat {
  /** The first is the default. */
  levels: readonly [Level, ...Level[]];
  flags: readonly ('key' | 'setup' | 'repetition')[];
  isFolder?: boolean;
  write(job: ExportJob): Promise<Exported>;
}

async function archive({ runDir, draft, level, content, key }: ExportJob): Promise<Exported> {
  const signer = key === undefined ? undefined : await readSigner(key);
  const options = { level, content, audit: readAudit(runDir), signer, rebuild };
  const { archive: made, ...holdings } = await exportRun(runDir, draft, options);
  return { made, ...holdings, trials: level === 'full' ? readBundle(runDir).trials : [], skipped: [] };
}

async function prometheus({ runDir, draft }: ExportJob): Promise<Exported> {
  // A dashboard asks often, and wants to see a damaged run too, so no sums are checked.
  const bundle = readBundle(runDir);
  const checks = bundle.run.boundaries.checks.map(({ name }) => name);
  const made = path.join(draft, 'metrics');
  // An exporter reads it as another user, so the umask alone decides its mode.
  writeFileSync(made, await renderPrometheus(buildReport(bundle), checks));
  return {
    made,
    files: 1,
    hasPlainContent: false,
    trials: [],
    holds: [
      'counts, rates, times, tokens and GPU figures for each setup, error and flag codes, and boundary checks',
      'the names and versions of tasks, agents, models, the engine and the host',
    ],
    lacks: ['any prompt, code, command or output'],
    skipped: [...bundle.damaged.keys()].map((trial) => ({ trial, reason: 'its record is damaged' })),
  };
}

/** The chosen trials of a run that passes its check, and whose `file` can be decrypted if it must. */
async function chooseTrials({ runDir, content, setup, repetition }: ExportJob, file: string): Promise<Bundle> {
  const { level } = (await inspectForExport(runDir, content)).verification;
  if (level !== 'full') throw new InputError(`${runDir} is a ${level} export.`, 'This format takes the whole run.');
  const bundle = readBundle(runDir);
  const ofSetup = bundle.trials.filter((trial) => [undefined, trial.agent, setupName(trial)].includes(setup));
  if (setup !== undefined && ofSetup.length === 0) {
    const known = [...new Set(bundle.trials.map(setupName))];
    throw new InputError(`The run ${bundle.run.id} has no trial of "${setup}".`, suggest(setup, known));
  }
  const trials = ofSetup.filter((trial) => repetition === undefined || trial.repetition === repetition);
  if (trials.some(({ dir }) => content.stateOf(path.join(dir, file)) === 'encrypted'))
    throw new InputError(`The content of ${bundle.run.id} is encrypted.`, 'Add --identity FILE.');
  return { ...bundle, trials };
}

function assertSome({ trials, skipped }: Pick<Exported, 'trials' | 'skipped'>): void {
  if (trials.length > 0) return;
  const why = listSome(skipped.map(({ trial, reason }) => `${trial} (${reason})`));
  throw new InputError(`There is no trial to export${why && `: ${why}`}.`, 'Choose other trials, or another run.');
}

async function atif(job: ExportJob): Promise<Exported> {
  const bundle = await chooseTrials(job, TRIAL_FILES.model);
  const made = path.join(job.draft, 'trajectories');
  const done: Pick<Exported, 'trials' | 'skipped'> = { trials: [], skipped: [] };
  makePrivateDir(made);
  for (const trial of bundle.trials) {
    const text = await trajectoryOf(bundle, trial, job.content);
    if (text === null) done.skipped.push({ trial: trial.id, reason: 'its transcript is not in this bundle' });
    else {
      writeFileSync(path.join(made, `${path.basename(trial.dir)}.json`), text, { mode: 0o600 });
      done.trials.push(trial);
    }
  }
  assertSome(done);
  return {
    made,
    ...done,
    files: done.trials.length,
    hasPlainContent: true,
    holds: [
      `the trajectories of ${plural(done.trials.length, 'trial')}, with outcomes and scores`,
      'prompts, replies, reasoning, tool calls and their output, and so all the source code that an agent read',
    ],
    lacks: ['hidden tests, reference fixes and test reports'],
  };
}

async function sweBench(job: ExportJob): Promise<Exported> {
  const { trials } = await chooseTrials(job, TRIAL_FILES.patch);
  const setups = [...new Set(trials.map(setupName))];
  const onePerTask = 'SWE-bench takes one patch for each task, and this run has several';
  if (setups.length > 1)
    throw new InputError(`${onePerTask} setups.`, `Choose with --setup: ${listSome(setups.sort(), 20)}.`);
  if (new Set(trials.map(({ repetition }) => repetition)).size > 1)
    throw new InputError(`${onePerTask} repetitions.`, 'Choose one, such as --repetition 1.');

  const predictions: Prediction[] = [];
  const done: Pick<Exported, 'trials' | 'skipped'> = { trials: [], skipped: [] };
  for (const trial of trials.toSorted((a, b) => a.task.localeCompare(b.task, 'en'))) {
    const prediction = await predictionOf(trial, job.content);
    if (typeof prediction === 'string') done.skipped.push({ trial: trial.id, reason: prediction });
    else {
      predictions.push(prediction);
      done.trials.push(trial);
    }
  }
  assertSome(done);
  const made = path.join(job.draft, 'predictions');
  writeFileSync(made, toLines(predictions), { mode: 0o600 });
  return {
    made,
    ...done,
    files: 1,
    hasPlainContent: true,
    holds: [
      `the patches of ${setups.join()} for ${plural(predictions.length, 'task')}, with the lines around each change`,
    ],
    lacks: ['prompts, transcripts, hidden tests and scores'],
  };
}

export const EXPORT_FORMATS = {
  archive: { levels: LEVELS, flags: ['key'], write: archive },
  prometheus: { levels: ['metadata'], flags: [], write: prometheus },
  atif: { levels: ['full'], flags: ['setup', 'repetition'], isFolder: true, write: atif },
  'swe-bench': { levels: ['full'], flags: ['setup', 'repetition'], write: sweBench },
} as const satisfies Record<string, ExportFormat>;
