import path from 'node:path';
import { readAudit } from '../../audit/read-audit.js';
import { answerOf } from '../../stats/answer.js';
import { rankTrials } from '../../stats/summary.js';
import { ContentReader } from '../../bundle/content.js';
import { decisionOn, standingDecisions } from '../../bundle/decisions.js';
import { TRIAL_FILES } from '../../bundle/layout.js';
import { type Bundle, findTrial, gradeDirOf, readBoundaries, readBundle } from '../../bundle/reader.js';
import { EXIT } from '../../common/errors.js';
import { renderAudit } from '../../report/audit-view.js';
import { loadDetails } from '../../report/details.js';
import { renderRun, shownTrials } from '../../report/run-view.js';
import { showsTaskFault } from '../../report/task-faults.js';
import { renderTrial } from '../../report/trial-view.js';
import { warnOfDamage } from '../shared/damage.js';
import { present } from '../shared/output.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';

export interface ShowFlags extends RunsFlags {
  identity?: string;
}

async function showRun(bundle: Bundle, content: ContentReader, flags: ShowFlags): Promise<void> {
  const { runDir, trials, decisions = [] } = bundle;
  warnOfDamage(bundle);
  const detailsOf = await loadDetails([...shownTrials(bundle), ...bundle.trials.filter(showsTaskFault)], content);
  const audit = readAudit(runDir);
  const document = {
    runDir,
    ...(audit ?? { answer: answerOf(bundle) }),
    trials: rankTrials(trials),
    ...(decisions.length > 0 && { decisions }),
  };
  present(flags, document, (screen) => (audit ? renderAudit(audit, screen) : renderRun(bundle, screen, detailsOf)));
}

async function showTrial(bundle: Bundle, name: string, content: ContentReader, flags: ShowFlags): Promise<void> {
  const trial = findTrial(bundle, name);
  const files = {
    details: await content.details(trial),
    boundaries: readBoundaries(trial.dir),
    content: content.stateOf(path.join(gradeDirOf(trial), TRIAL_FILES.details)),
    decision: decisionOn(trial, standingDecisions(bundle.decisions ?? [])),
  };
  const diffStat = await content.text(path.join(trial.dir, TRIAL_FILES.diffStat));
  present(flags, { ...trial, ...files }, (screen) => renderTrial(bundle.run, trial, { ...files, diffStat }, screen));
}

export async function show(runName: string, trialName: string | undefined, flags: ShowFlags): Promise<number> {
  const bundle = readBundle(await locateRun(runName, flags));
  const content = await ContentReader.open(flags.identity);
  await (trialName === undefined ? showRun(bundle, content, flags) : showTrial(bundle, trialName, content, flags));
  return EXIT.done;
}
