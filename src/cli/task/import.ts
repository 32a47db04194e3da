import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { IMAGE_NAME } from '../../authoring/import/candidate.js';
import { IMPORTERS, type TaskImportOptions, importTasks } from '../../authoring/import/import-tasks.js';
import { openImportSandboxes } from '../../authoring/import/import-sandboxes.js';
import { withCleanUps } from '../../common/clean-ups.js';
import { EXIT, InputError } from '../../common/errors.js';
import { onStopSignals } from '../../common/signals.js';
import { suggest } from '../../common/text.js';
import { loadConfig } from '../../config/load.js';
import { applyOverrides } from '../../config/overrides.js';
import { renderImport } from '../../report/import-view.js';
import { oneLine } from '../../report/terminal.js';
import { makeTempDir } from '../../common/temp-dir.js';
import { type CommonFlags, TRIALBOX, present, tell } from '../shared/output.js';
import { showProgress } from '../shared/progress.js';

interface ImportFlags extends CommonFlags, Pick<TaskImportOptions, 'format' | 'image' | 'repo' | 'classification'> {
  only?: string[];
  check?: boolean;
  sandbox?: string;
}

function checkUsage(source: string, { format, repo, image }: ImportFlags): void {
  if (!existsSync(source))
    throw new InputError(`${source} is missing.`, `Name the place that holds ${IMPORTERS[format].looksFor}.`);
  if (repo !== undefined && format !== 'swe-bench')
    throw new InputError('--repo is only for --format swe-bench.', 'Leave it out.');
  if (repo !== undefined && !existsSync(repo))
    throw new InputError(`--repo: ${repo} is missing.`, 'Clone the project there first.');
  if (image !== undefined && !IMAGE_NAME.test(image))
    throw new InputError(`--image: "${image}" cannot name an image.`, 'Give one such as golang:1.24.');
}

export async function importTask(source: string, flags: ImportFlags): Promise<number> {
  checkUsage(source, flags);
  const { format, image, repo, classification, only = [], check = false } = flags;
  const loaded = await loadConfig(flags.config);
  const config = applyOverrides(loaded.config, { sandbox: flags.sandbox });
  const interrupt = new AbortController();
  const { signal } = interrupt;
  const observer = showProgress();

  const { found, results } = await withCleanUps(async (defer) => {
    defer(onStopSignals(() => interrupt.abort()));
    const tempDir = await makeTempDir();
    defer(() => rm(tempDir, { recursive: true, force: true }));
    return importTasks({
      path: source,
      format,
      image,
      repo,
      classification,
      only,
      check,
      config,
      signal,
      tempDir,
      sandboxes: openImportSandboxes({ config, configDir: loaded.dir, observer, signal, defer }),
      onDone: ({ id, status }) => {
        // Only a sandbox makes an import slow enough to need progress.
        if (check || format !== 'aider') observer.onStatus(`${oneLine(id)}: ${status}`);
      },
    }).finally(() => observer.stop());
  });

  if (results.length === 0 && !signal.aborted) {
    if (found.length > 0)
      throw new InputError(`--only: no task in ${source} matches "${only.join(',')}".`, suggest(only[0] ?? '', found));
    const cure = `--format ${format} looks for ${IMPORTERS[format].looksFor}.`;
    throw new InputError(`There is nothing to import in ${source}.`, cure);
  }
  present(flags, { tasks: results }, (screen) => renderImport(results, config.tasks, screen));
  if (results.some(({ status }) => status === 'imported')) tell(`Next: ${TRIALBOX} task check`);
  if (signal.aborted) return EXIT.interrupted;
  return results.some(({ status }) => status === 'skipped') ? EXIT.incomplete : EXIT.done;
}
