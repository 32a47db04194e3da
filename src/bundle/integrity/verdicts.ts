// Checks every grade of every trial, and the summary that follows from them.
import path from 'node:path';
import { InputError } from '../../common/errors.js';
import { parseJson, plural } from '../../common/text.js';
import { type ContentReader, WrongIdentityError } from '../content.js';
import { readBundleText } from '../documents.js';
import { RUN_FILES, TRIAL_FILES } from '../layout.js';
import { type Bundle, type StoredGrade, gradeDirOf } from '../reader.js';
import { NO_ENGINE, type PlannedTrial } from '../run-schema.js';
import { checkAgainstFiles, faultInRecord, faultInVerdict } from './evidence.js';
import type { IntegrityFindings, Problem } from './problem.js';

/** Counts of grades. A regraded trial has several. */
export interface VerdictTally {
  recomputed: number;
  /** Of those, the ones whose counts were held against test reports too. */
  comparedWithReports: number;
  /** The rest say why a verdict was not worked out again. */
  encrypted: number;
  pruned: number;
  leftOut: number;
  damaged: number;
}

export const noVerdicts = (): VerdictTally => ({
  recomputed: 0,
  comparedWithReports: 0,
  encrypted: 0,
  pruned: 0,
  leftOut: 0,
  damaged: 0,
});

export interface VerdictOptions {
  content: ContentReader;
  /** Trials with a file that does not match its sum. Nothing is read from them. */
  spoiled: ReadonlySet<string>;
  /** Why the trial may lack its content, if it may. */
  excuseOf(planned: PlannedTrial): 'pruned' | 'leftOut' | null;
}

export async function checkVerdicts(
  { runDir, run, trials, damaged }: Bundle,
  options: VerdictOptions,
): Promise<{ problems: Problem[]; tally: VerdictTally }> {
  const { content, spoiled } = options;
  const problems: Problem[] = [];
  const tally: VerdictTally = noVerdicts();
  const fail = (dir: string, name: string, detail: string | null, kind: Problem['kind'] = 'disagrees'): void => {
    if (detail !== null) problems.push({ file: path.relative(runDir, path.join(dir, name)), kind, detail });
  };

  const check = async (grade: StoredGrade, planned: PlannedTrial): Promise<void> => {
    const dir = gradeDirOf(grade);
    const state = content.stateOf(path.join(dir, TRIAL_FILES.details));
    const excuse = state === 'encrypted' ? state : options.excuseOf(planned);
    const details = state === 'readable' ? await content.details(grade) : null;
    fail(dir, TRIAL_FILES.trial, faultInRecord(grade, planned) ?? (details && faultInVerdict(grade, details)));
    if (details === null) {
      if (excuse === null) fail(dir, TRIAL_FILES.details, 'so the verdict has no evidence', 'missing');
      return void tally[excuse ?? 'damaged']++;
    }
    // A conversation has no verdict of its own.
    if (grade.engine !== NO_ENGINE) tally.recomputed++;
    // Pruning that was cut short may have taken the reports and left the rest.
    if (details.evidence === null || excuse !== null) return;
    const { fault, isCompared } = await checkAgainstFiles(grade, details.evidence, content);
    fail(dir, TRIAL_FILES.details, fault);
    tally.comparedWithReports += Number(isCompared);
  };

  const byFolder = new Map(trials.map((trial) => [path.basename(trial.dir), trial]));
  for (const planned of run.plan) {
    const trial = byFolder.get(planned.id);
    if (spoiled.has(planned.id) || damaged.has(planned.id)) tally.damaged++;
    if (spoiled.has(planned.id)) continue;
    fail(path.join(runDir, RUN_FILES.trials, planned.id), TRIAL_FILES.trial, damaged.get(planned.id) ?? null);
    for (const grade of trial ? [...(trial.earlierGrades ?? []), trial] : []) {
      await check(grade, planned).catch((error: unknown) => {
        if (!(error instanceof InputError) || error instanceof WrongIdentityError) throw error;
        tally.damaged++;
        fail(gradeDirOf(grade), TRIAL_FILES.details, error.message);
      });
    }
  }
  return { problems, tally };
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Where `stored` says something else than `fresh`. An earlier release stored fewer figures. */
function differences(stored: unknown, fresh: unknown, place: string): string[] {
  if (typeof stored === 'number' && typeof fresh === 'number')
    return Math.abs(stored - fresh) <= 1e-9 * Math.max(1, Math.abs(fresh)) ? [] : [place];
  if (!isObject(stored) || !isObject(fresh)) return stored === fresh ? [] : [place];
  if (Array.isArray(fresh) && stored.length !== fresh.length) return [place];
  return Object.keys(stored).flatMap((key) => differences(stored[key], fresh[key], place ? `${place}.${key}` : key));
}

/** `fresh` is what the trials give now. A run that is open has moved on since its summary was written. */
export function checkSummary({ runDir }: Bundle, fresh: object, isOpen: boolean): IntegrityFindings {
  const file = RUN_FILES.summary;
  const text = readBundleText(path.join(runDir, file));
  if (text === null) return { problems: [], notes: [] };
  const stored = parseJson(text);
  const found = isObject(stored) && 'setups' in stored ? differences(stored, fresh, '') : ['setups'];
  const measured = found.filter((place) => !place.includes('.afterDecisions'));
  if (found.length === 0) return { problems: [], notes: [] };
  if (isOpen || measured.length === 0)
    return { problems: [], notes: [`${file} is out of date. No command goes by it.`] };
  const more = measured.length > 1 ? ` and ${plural(measured.length - 1, 'other figure')}` : '';
  return {
    problems: [{ file, kind: 'disagrees', detail: `the trials do not give its ${measured[0]}${more}` }],
    notes: [],
  };
}
