import { statSync } from 'node:fs';
import path from 'node:path';
import { ContentReader } from '../../bundle/content.js';
import { findRun } from '../../bundle/reader.js';
import { EXIT, InputError } from '../../common/errors.js';
import { runsFolder } from '../../config/load.js';
import { startViewer } from '../../viewer/server.js';
import { loginName } from '../shared/login-name.js';
import { present, tell } from '../shared/output.js';
import type { RunsFlags } from '../shared/runs-folder.js';

export interface ViewFlags extends RunsFlags {
  port?: number;
  metadataOnly?: boolean;
  identity?: string;
}

export async function view(runName: string | undefined, flags: ViewFlags): Promise<number> {
  const configured = await runsFolder(flags);
  if (statSync(configured, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new InputError(`${configured} is not a folder.`, 'Name the folder of runs with --runs.');
  const runDir = runName === undefined ? null : findRun(configured, runName);
  // A run that is named by its folder may lie anywhere. What lies beside it is then not served.
  const [runsDir, only] =
    runDir && path.dirname(runDir) !== configured ? [path.dirname(runDir), path.basename(runDir)] : [configured];
  const metadataOnly = flags.metadataOnly ?? false;
  const stopped = new Promise((resolve) =>
    ['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => process.once(signal, resolve)),
  );
  const viewer = await startViewer({
    runsDir,
    only,
    port: flags.port ?? 0,
    author: loginName() ?? '',
    content: metadataOnly ? null : await ContentReader.open(flags.identity),
    onWarning: (message) => tell(`warning: ${message}`),
  });
  const url = viewer.url + (runDir === null ? '' : `#/run/${encodeURIComponent(path.basename(runDir))}`);
  tell(
    `Serving ${only ? runDir : runsDir}${metadataOnly ? ', metadata only' : ''}. The link holds the token. Stop with Ctrl-C.`,
  );
  present(flags, { url, runsDir, metadataOnly }, () => url);
  await stopped;
  await viewer.close();
  return EXIT.done;
}
