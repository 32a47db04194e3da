import { mergeRuns } from '../batch/merge.js';
import { summarize } from '../batch/summary.js';
import { findRun } from '../bundle/reader.js';
import { EXIT } from '../common/errors.js';
import { listSome, plural } from '../common/text.js';
import { presentRun } from './batch-command.js';
import { tell } from './output.js';
import { type RunsFlags, runsFolder } from './runs-folder.js';

export async function merge(names: string[], flags: RunsFlags): Promise<number> {
  const runsDir = await runsFolder(flags);
  const runDirs = names.map((name) => findRun(runsDir, name));
  const merged = await mergeRuns(runDirs, runsDir, ['trialbox', ...process.argv.slice(2)]);
  for (const warning of merged.warnings) tell(`warning: ${warning}`);
  presentRun(flags, merged);

  const { missingShards, problems, run } = merged;
  const { setups } = summarize(merged);
  const count = (kind: 'excluded' | 'unfinished'): number => setups.reduce((sum, setup) => sum + setup[kind], 0);
  const [unfinished, excluded] = [count('unfinished'), count('excluded')];
  const notes = [
    ...problems,
    missingShards.length > 0 && `Missing shards: ${listSome(missingShards, 20)}.`,
    unfinished > 0 && `${plural(unfinished, 'trial')} did not finish. Go on with: trialbox resume ${run.id}`,
    excluded > 0 &&
      `${plural(excluded, 'trial')} could not be judged. Try again with: trialbox resume ${run.id} --retry-excluded`,
  ].filter(Boolean);
  tell(['', ...notes, `Bundle: ${merged.runDir}`].join('\n'));
  return notes.length > 0 ? EXIT.incomplete : EXIT.done;
}
