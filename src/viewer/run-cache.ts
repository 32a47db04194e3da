// The runs of one folder. A run is read again only when one of its files has changed.
import { statSync } from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { namesIn } from '../bundle/documents.js';
import { RUN_FILES, TRIAL_FILES } from '../bundle/layout.js';
import { type Bundle, listRunIds, readBundle } from '../bundle/reader.js';
import { messageOf } from '../common/errors.js';
import { sha256 } from '../common/text.js';
import { activityOf } from './activity.js';
import type { ListedRun, RunsDocument } from './documents.js';
import { withoutFolder } from './content-filter.js';
import { listedRun } from './run-document.js';
import { type Measurement, measurementsOf, trendsOf } from './trends.js';

/** Enough for two trials of different runs, side by side. */
const KEPT_BUNDLES = 3;

function changedAt(file: string): number {
  try {
    return statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  } catch {
    return -1;
  }
}

function stampOf(runDir: string): string {
  const trials = path.join(runDir, RUN_FILES.trials);
  const files = [
    ...['.', RUN_FILES.run, RUN_FILES.decisions].map((name) => path.join(runDir, name)),
    ...namesIn(path.join(runDir, RUN_FILES.grades)).map((name) => path.join(runDir, RUN_FILES.grades, name)),
    ...namesIn(trials).map((id) => `${trials}/${id}/${TRIAL_FILES.trial}`),
  ];
  return sha256(files.map(changedAt).join());
}

interface Described {
  stamp: string;
  run: ListedRun;
  measurements: Measurement[];
}

export class RunCache {
  private readonly bundles = new Map<string, { stamp: string; bundle: Bundle }>();
  private readonly listed = new Map<string, Described>();

  constructor(
    private readonly runsDir: string,
    private readonly only?: string,
  ) {}

  /** Null if there is no such run. Only the folder's own entries are opened, so an id cannot lead out of it. */
  bundle(id: string): Bundle | null {
    return this.ids().includes(id) ? this.read(id, stampOf(path.join(this.runsDir, id))) : null;
  }

  /** Changes with all that the run's document is made of. `bundle` is the one that was just given out. */
  versionOf({ runDir }: Bundle): string {
    const { running, wait } = activityOf(runDir);
    return sha256(JSON.stringify([this.bundles.get(path.basename(runDir))?.stamp, [...running], wait]));
  }

  async list(): Promise<RunsDocument> {
    const [described, unreadable]: [Described[], RunsDocument['unreadable']] = [[], []];
    for (const id of this.ids().reverse()) {
      try {
        described.push(this.describe(id));
      } catch (error) {
        unreadable.push({ id, problem: withoutFolder(messageOf(error), path.join(this.runsDir, id)) });
      }
      // Other requests get a turn between runs.
      await setImmediate();
    }
    const runs = described.map(({ run }) => run).sort((a, b) => b.createdAt.localeCompare(a.createdAt));
    return { runs, unreadable, trends: trendsOf(described.flatMap(({ measurements }) => measurements)) };
  }

  private ids(): string[] {
    return this.only === undefined ? listRunIds(this.runsDir) : [this.only];
  }

  private describe(id: string): Described {
    const runDir = path.join(this.runsDir, id);
    const [files, activity] = [stampOf(runDir), activityOf(runDir)];
    const [stamp, known] = [JSON.stringify([files, activity.running.size, activity.wait]), this.listed.get(id)];
    if (known?.stamp === stamp) return known;
    const bundle = this.read(id, files);
    const run = listedRun(bundle, activity);
    const described = { stamp, run, measurements: measurementsOf(bundle, run) };
    this.listed.set(id, described);
    return described;
  }

  private read(id: string, stamp: string): Bundle {
    const known = this.bundles.get(id);
    const bundle = known?.stamp === stamp ? known.bundle : readBundle(path.join(this.runsDir, id));
    this.bundles.delete(id);
    this.bundles.set(id, { stamp, bundle });
    for (const old of [...this.bundles.keys()].slice(0, -KEPT_BUNDLES)) this.bundles.delete(old);
    return bundle;
  }
}
