// Joins the bundles of `run --shard i/n` into a new one that has the whole plan.
import { copyFile } from 'node:fs/promises';
import path from 'node:path';
import { readBundleText } from '../bundle/documents.js';
import { RUN_FILES, SUMS } from '../bundle/layout.js';
import { isCounted, isExcluded } from '../bundle/outcome.js';
import { type Bundle, type StoredTrial, readBundle } from '../bundle/reader.js';
import { newRunId, storeRunFolder, sumsIn } from '../bundle/run-folder.js';
import type { RunRecord } from '../bundle/run-schema.js';
import { isImported } from '../bundle/sharing/documents.js';
import { FolderWriter } from '../bundle/writer.js';
import { InputError } from '../common/errors.js';
import { SecretMask } from '../common/secrets.js';
import { assertSameModels, assertSameRun, machineDifferences } from './merge-checks.js';
import { assertIntact, assertPlainFiles, copyFolder } from './merge-files.js';
import { shareOf } from '../bundle/shards.js';
import { type RunResult, finishRun } from './session.js';

export interface Merged extends RunResult {
  /** Such as `2/3`. */
  missingShards: string[];
  warnings: string[];
}

interface Found {
  runDir: string;
  trial: StoredTrial;
}

/** How far a trial has got. */
function standingOf({ outcome }: StoredTrial): number {
  if (isCounted(outcome)) return 2;
  return isExcluded(outcome) ? 1 : 0;
}

const sealOf = ({ dir }: StoredTrial): string | null => readBundleText(path.join(dir, SUMS));

/** The furthest record of each trial. Two different results are refused, since a choice would pick a score. */
function chooseTrials(bundles: readonly Bundle[]): Found[] {
  const chosen = new Map<string, Found>();
  for (const { runDir, trials } of bundles) {
    for (const trial of trials) {
      const rival = chosen.get(trial.id);
      if (rival && isCounted(rival.trial.outcome) && isCounted(trial.outcome) && sealOf(rival.trial) !== sealOf(trial))
        throw new InputError(
          `The trial ${trial.id} has one result in ${rival.runDir} and another in ${runDir}.`,
          'Leave one of the two out.',
        );
      if (rival === undefined || standingOf(trial) > standingOf(rival.trial)) chosen.set(trial.id, { runDir, trial });
    }
  }
  return [...chosen.values()];
}

function missingShardsOf(runs: readonly RunRecord[], { run, trials }: Bundle): string[] {
  const count = runs.find(({ shard }) => shard !== null)?.shard?.count ?? 0;
  const stored = new Set(trials.map(({ id }) => id));
  return Array.from({ length: count }, (_, at) => ({ index: at + 1, count }))
    .filter(({ index }) => !runs.some(({ shard }) => shard?.index === index))
    .filter((shard) => shareOf(run.plan, shard).some(({ id }) => !stored.has(id)))
    .map(({ index }) => `${index}/${count}`);
}

/** The new bundle appears whole or not at all, and the shards are only read. */
export async function mergeRuns(
  runDirs: readonly string[],
  runsDir: string,
  commandLine: readonly string[] = [],
): Promise<Merged> {
  const dirs = [...new Set(runDirs)];
  dirs.forEach(assertPlainFiles);
  const bundles = dirs.map((dir) => readBundle(dir));
  const [first] = bundles;
  if (first === undefined) throw new InputError('There is nothing to merge.', 'Name the run of each shard.');
  const regraded = bundles.find(({ regrades = [] }) => regrades.length > 0);
  if (regraded)
    throw new InputError(
      `${regraded.runDir} has been regraded, and a merge would lose that.`,
      'Merge a copy from before that, and regrade the merged run. Or pool the shards: "compare A,B" takes several runs.',
    );
  for (const bundle of bundles) await assertIntact(bundle);
  const runs = bundles.map(({ run }) => run);
  assertSameRun(first.run, runs.slice(1));
  assertSameModels(bundles);
  const trials = chooseTrials(bundles);

  const warnings = machineDifferences(runs);
  const decided = bundles.filter(({ runDir }) => readBundleText(path.join(runDir, RUN_FILES.decisions)));
  const run: RunRecord = {
    ...first.run,
    id: newRunId(),
    shard: null,
    warnings: [...new Set([...runs.flatMap((one) => one.warnings), ...warnings])],
    mergedFrom: runs.map(({ id, shard }) => ({ id, shard })),
  };
  const runDir = await storeRunFolder(runsDir, run, async (draft) => {
    // What is copied was masked when it was first written.
    const mask = new SecretMask([]);
    const writer = new FolderWriter(draft, mask);
    // Trials and hidden tests bring their own sums, so the run's writer does not list each file that is copied.
    const copier = new FolderWriter(draft, mask);
    await copyFolder(first.runDir, path.dirname(RUN_FILES.commandLine), copier, RUN_FILES.commandLine);
    for (const [name, sum] of sumsIn(first.runDir)) if (name.startsWith('inputs/')) writer.include(name, sum);
    writer.json(RUN_FILES.commandLine, commandLine);
    // The config is still a stranger's, and must not pass for this machine's own.
    const imported = dirs.find(isImported);
    if (imported !== undefined)
      await copyFile(path.join(imported, RUN_FILES.imported), path.join(draft, RUN_FILES.imported));
    for (const found of trials) await copyFolder(found.runDir, path.relative(found.runDir, found.trial.dir), copier);
    await writer.seal(RUN_FILES.run, run);
  });
  const result = await finishRun(runDir);
  return {
    ...result,
    missingShards: missingShardsOf(runs, result),
    warnings: [...warnings, ...decided.map(({ run: { id } }) => `The decisions on ${id} stay with that run.`)],
  };
}
