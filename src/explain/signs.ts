// The facts from which a trial's cause is found. They are in trial.json, or else in the logs of an early release.
import path from 'node:path';
import { parseLines, readBundleText } from '../bundle/documents.js';
import { RUN_FILES, TRIAL_FILES, gradeDir } from '../bundle/layout.js';
import { modelLineSchema } from '../bundle/log-schemas.js';
import { type Bundle, type StoredTrial, gradeDirOf, readDetails } from '../bundle/reader.js';
import type { Requests } from '../bundle/requests-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { InputError } from '../common/errors.js';
import { knownLoadError } from '../grading/load-error.js';
import { SOLUTION_PATCH } from '../task/patches.js';
import { RequestTally } from '../trial/request-tally.js';

/** Each is null where it cannot be known. */
export interface Signs {
  trial: StoredTrial;
  has: (flag: string) => boolean;
  requests: () => Requests | null;
  fix: () => NonNullable<TrialRecord['fix']> | null;
}

/** Reads at most once. A damaged file tells as little as one that is encrypted or gone. */
function lazily<T>(read: () => T | null): () => T | null {
  let value: T | null | undefined;
  return () => {
    try {
      return value === undefined ? (value = read()) : value;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return (value = null);
    }
  };
}

function filesIn(patchFile: string): string[] | null {
  const names = readBundleText(patchFile)?.matchAll(/^(?:---|\+\+\+|diff --git \S+) "?[ab]\/([^\t\n"]+)/gm);
  return names ? [...names].flatMap(([, name]) => name ?? []) : null;
}

export function signsReader({ runDir, run }: Pick<Bundle, 'runDir' | 'run'>): (trial: StoredTrial) => Signs {
  const fixFiles = new Map<string, () => string[] | null>();
  // Only these ids are known to lead nowhere outside the bundle.
  const tasks = new Set(run.tasks.map(({ id }) => id));
  const filesOfFix = ({ task, grade }: StoredTrial): string[] => {
    if (!tasks.has(task)) return [];
    const file = path.join(grade ? gradeDir(runDir, grade) : runDir, RUN_FILES.hiddenTests, task, SOLUTION_PATCH);
    const read = fixFiles.get(file) ?? lazily(() => filesIn(file));
    fixFiles.set(file, read);
    return read() ?? [];
  };
  const readRequests = (trial: StoredTrial): Requests | null => {
    const log = trial.model === null ? null : readBundleText(path.join(trial.dir, TRIAL_FILES.model));
    if (log === null) return null;
    const tally = new RequestTally();
    for (const line of parseLines(log, modelLineSchema)) tally.add(line);
    return tally.total(filesOfFix(trial));
  };
  const readFix = (trial: StoredTrial): ReturnType<Signs['fix']> => {
    const evidence = readDetails(gradeDirOf(trial))?.evidence;
    if (!evidence) return null;
    const wanted = filesOfFix(trial);
    const changed = wanted.length > 0 ? filesIn(path.join(trial.dir, TRIAL_FILES.patch)) : null;
    // The earliest records name no load error, though their logs have it.
    const passesNone = evidence.hidden.passed + evidence.regression.passed === 0;
    const log = passesNone && readBundleText(path.join(gradeDirOf(trial), TRIAL_FILES.tests, 'hidden.log'));
    const loadError = evidence.loadError ?? (log && knownLoadError({ log, report: '' }));
    return { loads: !loadError, isInPlace: changed && changed.some((file) => wanted.includes(file)) };
  };
  return (trial) => ({
    trial,
    has: (flag) => trial.flags.some(({ code }) => code === flag),
    requests: lazily(() => trial.requests ?? readRequests(trial)),
    fix: lazily(() => trial.fix ?? readFix(trial)),
  });
}
