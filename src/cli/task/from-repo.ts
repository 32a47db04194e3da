import { availableParallelism } from 'node:os';
import { readOwnSettings } from '../../authoring/from-commit/own-settings.js';
import { fromRepo } from '../../authoring/from-repo/from-repo.js';
import type { Classification } from '../../common/classifications.js';
import { now } from '../../common/clock.js';
import { EXIT, InputError } from '../../common/errors.js';
import { suggest } from '../../common/text.js';
import { formatDuration } from '../../common/units.js';
import { renderYield } from '../../report/yield-view.js';
import { ORIGIN_SOURCES, type Origin } from '../../task/origin.js';
import { catchInterrupt } from '../shared/interrupt.js';
import { TRIALBOX, present, tell } from '../shared/output.js';
import { showProgress } from '../shared/progress.js';
import { type CheckFlags, configForChecks } from './check.js';
import { Cancelled, type QuestionFlags, questionsFor } from './questions.js';

const MOST_JOBS = 8;
/** An estimate from fewer tasks would swing too much to be of use. */
const FEWEST_FOR_ESTIMATE = 2;

interface Flags extends CheckFlags, QuestionFlags {
  count: number;
  from?: string[];
  writer?: string;
  issues?: string;
  jobs?: number;
  settings?: string;
  classification?: Classification;
  leaveOut?: string[];
}

function sourceNamed(name: string): Origin['source'] {
  const source = ORIGIN_SOURCES.find((one) => one === name.toLowerCase());
  if (source === undefined)
    throw new InputError(`--from: there is no source "${name}".`, suggest(name, ORIGIN_SOURCES));
  return source;
}

export async function taskFromRepo(repo: string, flags: Flags): Promise<number> {
  const { count, jobs = Math.min(MOST_JOBS, Math.ceil(availableParallelism() / 2)) } = flags;
  if (count === 0 || jobs === 0)
    throw new InputError(`--${count === 0 ? 'count' : 'jobs'}: 0 would make no task.`, 'Give 1 or more.');
  const sources = flags.from?.map(sourceNamed) ?? ORIGIN_SOURCES;
  const loaded = await configForChecks(flags);
  const own = await readOwnSettings(flags.settings, undefined);
  const observer = showProgress();
  const interrupt = catchInterrupt();
  let [startedAt, tried, made] = [0, 0, 0];
  try {
    const result = await fromRepo({
      ...loaded,
      ...questionsFor(flags, 'Make no tasks'),
      repo,
      count,
      sources,
      jobs,
      settings: { ...own, classification: flags.classification ?? own.classification },
      leaveOut: flags.leaveOut ?? [],
      writer: flags.writer,
      issues: flags.issues,
      signal: interrupt.signal,
      observer,
      onTried: ({ id, dropped, tasks, left }) => {
        // The first try also waited for the setup and the survey.
        if (startedAt === 0) startedAt = now();
        else [tried, made] = [tried + 1, made + Number(dropped === null)];
        const triesLeft = Math.min(left, ((count - tasks) * tried) / made);
        const eta =
          made >= FEWEST_FOR_ESTIMATE && triesLeft > 0
            ? `  (ETA ${formatDuration(((now() - startedAt) / tried) * triesLeft)})`
            : '';
        tell(`[${tasks}/${count}] ${id} ${dropped === null ? 'made' : `dropped: ${dropped}`}${eta}`);
      },
    });
    const isInterrupted = interrupt.signal.aborted;
    const ok = !isInterrupted && result.tasks.length >= count;
    present(flags, { ok, ...result }, (screen) => renderYield(result, isInterrupted ? 0 : count, screen));
    if (isInterrupted) tell('\nThe same command goes on from here.');
    else if (result.tasks.length > 0) tell(`\nSkim them with "${TRIALBOX} task list".`);
    return isInterrupted ? EXIT.interrupted : ok ? EXIT.done : EXIT.incomplete;
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    if (flags.json) present(flags, { ok: false, tasks: [], dropped: [] }, () => '');
    return EXIT.interrupted;
  } finally {
    observer.stop();
    interrupt.release();
  }
}
