// Writes a new bundle that holds only a run's metadata, or that and its redacted events. It has sums of its own.
import { statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { z } from 'zod';
import { isoTime } from '../../common/clock.js';
import { InputError } from '../../common/errors.js';
import { parseJson, sha256 } from '../../common/text.js';
import { boundariesSchema } from '../../sandbox/boundaries.js';
import { gpuSampleSchema } from '../../telemetry/gpu-schema.js';
import type { ContentReader } from '../content.js';
import { readDecisions } from '../decisions.js';
import { parseAs, readBundleText } from '../documents.js';
import type { VerifiedRun } from '../integrity/verify.js';
import { REGRADE_FILE, RUN_FILES, SCHEMA_VERSION, SUMS, TRIAL_FILES, gradeDir, kindOf, plainName } from '../layout.js';
import { readRegrades, readRun } from '../reader.js';
import type { RunRecord } from '../run-schema.js';
import { recordSchema } from '../trial-schema.js';
import { formatSums, makePrivateDir, toJson, toLines } from '../writer.js';
import { type ExportRecord, readExport } from './documents.js';
import { decisionMetadata, regradeMetadata, runMetadata } from './metadata.js';
import { Redaction } from './redaction.js';

const { stdout, stderr, events, model, network, patch } = TRIAL_FILES;
const MEASURED: readonly string[] = [stdout, stderr, events, model, network, patch];

/** What fits the schema, with no field that it does not name. */
const fitting = <T extends object>(text: string, schema: z.ZodType<T>): T[] =>
  [parseAs(schema, parseJson(text))].filter((value) => value !== undefined);

/** Each file is written anew from what its schema names, and none is copied. */
const REWRITERS = new Map<string, (text: string) => string>([
  [TRIAL_FILES.trial, (text) => fitting(text, recordSchema).map(toJson).join('')],
  [TRIAL_FILES.boundaries, (text) => fitting(text, boundariesSchema).map(toJson).join('')],
  [TRIAL_FILES.gpu, (text) => toLines(text.split('\n').flatMap((line) => fitting(line, gpuSampleSchema)))],
]);

class Excerpt {
  /** By the folder of each list. */
  private readonly lists = new Map<string, Map<string, string>>();

  constructor(private readonly dir: string) {}

  write(file: string, text: string): void {
    makePrivateDir(path.dirname(path.join(this.dir, file)));
    writeFileSync(path.join(this.dir, file), text, { flag: 'wx', mode: 0o600 });
  }

  /** In the list of its trial, its grade or the run. */
  add(file: string, text: string, folder: string = /^(trials\/[^/]+\/)?(grades\/\d+\/)?/.exec(file)?.[0] ?? ''): void {
    this.write(file, text);
    const list = this.lists.get(folder) ?? new Map<string, string>();
    this.lists.set(folder, list.set(file.slice(folder.length), sha256(text)));
  }

  seal(): void {
    for (const [folder, list] of [...this.lists]) if (folder !== '') this.add(folder + SUMS, formatSums(list), '');
    this.write(SUMS, formatSums(this.lists.get('') ?? new Map()));
  }
}

async function addEvents(excerpt: Excerpt, runDir: string, run: RunRecord, content: ContentReader): Promise<void> {
  for (const { id, agent } of run.plan) {
    const dir = path.join(RUN_FILES.trials, id);
    if (content.stateOf(path.join(runDir, dir, TRIAL_FILES.trial)) === 'absent') continue;
    const redaction = new Redaction(run.agents.find(({ name }) => name === agent)?.tools ?? null);
    for (const name of [events, model]) {
      const file = path.join(dir, name);
      if (content.stateOf(path.join(runDir, file)) === 'encrypted')
        throw new InputError(`The events of ${run.id} are encrypted.`, 'Add --identity FILE, or use --level metadata.');
      const log = await content.text(path.join(runDir, file));
      if (log !== null) excerpt.add(file, name === events ? redaction.events(log) : redaction.modelCalls(log));
    }
  }
}

export interface ExcerptOptions {
  level: ExportRecord['level'];
  content: ContentReader;
  /** audit.json as its schema reads it, if the run is an audit. */
  audit: object | null;
}

/** The run must have passed its check: new sums would otherwise hide what the old ones show. */
export async function writeExcerpt(
  { subject: { runDir }, sums }: VerifiedRun,
  dir: string,
  { level, content, audit }: ExcerptOptions,
): Promise<void> {
  const run = readRun(runDir);
  const earlier = readExport(runDir);
  const excerpt = new Excerpt(dir);
  const lengths: ExportRecord['lengths'] = {};
  for (const file of [...sums.intact].sort()) {
    const rewrite = kindOf(file) === 'metadata' ? REWRITERS.get(path.basename(file)) : undefined;
    if (rewrite) excerpt.add(file, rewrite(readBundleText(path.join(runDir, file)) ?? ''));
    const [, trial, name = ''] = /^trials\/([^/]+)\/([^/]+)$/.exec(plainName(file)) ?? [];
    if (trial !== undefined && MEASURED.includes(name))
      lengths[trial] = { ...lengths[trial], [name]: statSync(path.join(runDir, file)).size };
  }
  if (level === 'redacted') await addEvents(excerpt, runDir, run, content);
  for (const regrade of readRegrades(runDir))
    excerpt.add(path.join(gradeDir('', regrade.grade), REGRADE_FILE), toJson(regradeMetadata(regrade)));

  const record: ExportRecord = {
    schemaVersion: SCHEMA_VERSION,
    level,
    exportedAt: isoTime(),
    sourceSeal: earlier?.sourceSeal ?? sums.seal,
    lengths: earlier?.lengths ?? lengths,
  };
  excerpt.add(RUN_FILES.export, toJson(record));
  excerpt.add(RUN_FILES.run, toJson(runMetadata(run)));
  excerpt.write(RUN_FILES.decisions, toLines(readDecisions(runDir).map(decisionMetadata)));
  if (audit !== null) excerpt.write(RUN_FILES.audit, toJson(audit));
  excerpt.seal();
}
