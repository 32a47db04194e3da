// The harness's own log. It is content: an error may quote a task or an agent.
import { openSync } from 'node:fs';
import path from 'node:path';
import { type Logger, destination, pino } from 'pino';
import type { SecretMask } from '../common/secrets.js';
import { ENCRYPTED, RUN_FILES } from './layout.js';
import { newRunId } from './run-folder.js';
import { FolderWriter } from './writer.js';

export interface RunLog {
  log: Logger;
  file: string;
  close(): Promise<void> | void;
}

type Output = Omit<RunLog, 'log'> & { write(line: string): void };

// Both outputs ignore a failed write: the trial that meets a full disk reports it.

function plainOutput(runDir: string): Output {
  const file = path.join(runDir, RUN_FILES.log);
  const stream = destination({ dest: openSync(file, 'a', 0o600), sync: true, maxLength: 1024 * 1024 });
  stream.on('error', () => undefined);
  return { file, write: (line) => void stream.write(line), close: () => void stream.destroy() };
}

function encryptedOutput(writer: FolderWriter): Output {
  const name = path.join(RUN_FILES.logs, `${newRunId()}-${process.pid}.log`);
  const log = writer.open(name);
  const write = (line: string): void => {
    try {
      log.write(line);
    } catch {
      // The line is lost.
    }
  };
  return { file: path.join(writer.dir, name + ENCRYPTED), write, close: () => writer.close() };
}

export function openRunLog(runDir: string, mask: SecretMask, recipients: readonly string[]): RunLog {
  const output =
    recipients.length === 0 ? plainOutput(runDir) : encryptedOutput(new FolderWriter(runDir, mask, recipients));
  const log = pino({ timestamp: pino.stdTimeFunctions.isoTime }, { write: (line) => output.write(mask.text(line)) });
  return { ...output, log };
}
