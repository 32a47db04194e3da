// What an export and an import leave in a bundle about themselves.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { InputError } from '../../common/errors.js';
import { readDocument } from '../documents.js';
import { RUN_FILES } from '../layout.js';

/** Each holds all that the one before it does. */
export const LEVELS = ['metadata', 'redacted', 'full'] as const;
export type Level = (typeof LEVELS)[number];

/** export.json. A full export has none: it is the bundle as it was sealed. */
export const exportSchema = z.object({
  schemaVersion: z.int(),
  level: z.enum(LEVELS).exclude(['full']),
  exportedAt: z.iso.datetime(),
  /** The SHA-256 of the whole run's SHA256SUMS, which a signature of that run names too. */
  sourceSeal: z.string(),
  /** By trial and file, the bytes of the logs and the patch that were left out. */
  lengths: z.record(z.string(), z.record(z.string(), z.int())),
});
export type ExportRecord = z.output<typeof exportSchema>;

/** imported.json */
export const importSchema = z.object({
  schemaVersion: z.int(),
  importedAt: z.iso.datetime(),
  archiveSha256: z.string(),
});
export type ImportRecord = z.output<typeof importSchema>;

export const readExport = (runDir: string): ExportRecord | null =>
  readDocument(path.join(runDir, RUN_FILES.export), exportSchema);

export const levelOf = (runDir: string): Level => readExport(runDir)?.level ?? 'full';

export const isImported = (runDir: string): boolean => existsSync(path.join(runDir, RUN_FILES.imported));

/** A run's config names commands to start on the host, and variables to send to a server. */
export function assertOwnRun(runDir: string): void {
  const level = levelOf(runDir);
  if (level !== 'full')
    throw new InputError(`${runDir} is a ${level} export, which holds no tasks or patches.`, 'Use the whole run.');
  if (!isImported(runDir)) return;
  throw new InputError(
    `${runDir} was imported, and its config could start any command on this machine.`,
    `If you trust the config in its ${RUN_FILES.run}, delete its ${RUN_FILES.imported}.`,
  );
}
