// Where tasks are tried out. Only one that has passed its check is written among the user's.
import path from 'node:path';
import type { LimitFunction } from 'p-limit';
import type { TaskPreparer } from '../../batch/task-preparer.js';
import { InputError } from '../../common/errors.js';
import { Once } from '../../common/once.js';
import { listSome } from '../../common/text.js';
import { Project, type InstallPlan } from '../../ecosystems/detection.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import type { Experience, Experiences, Reference } from '../../grading/measure.js';
import { filesOfCommit } from '../../repo/commit-files.js';
import type { GitStore, StoredEntry } from '../../repo/git-store.js';
import { packedPatch } from '../../repo/packed-patch.js';
import { type TaskFolders, loadTask } from '../../task/load.js';
import type { Origin } from '../../task/origin.js';
import { saveSnapshot } from '../../task/snapshot.js';
import type { ReadyTask } from '../../trial/context.js';
import { checkVerdicts } from '../check/verdicts.js';
import { detectTests } from '../from-commit/detect.js';
import { settingsOf } from '../from-commit/draft.js';
import type { OwnSettings } from '../from-commit/own-settings.js';
import { UnfitCommit } from '../from-commit/split.js';
import { type Tryout, chooseServices } from '../services/choose.js';
import { type FoundService, detectServices, withServices } from '../services/detect.js';
import { type TaskDraft, type TaskSettings, writeTask } from '../write.js';
import { Dropped, PutOff } from './dropped.js';
import type { Equipment } from './lab.js';
import type { Proposal } from './proposal.js';

/** Each can take minutes, and as much disk as all other tasks together. */
const MOST_OWN_INSTALLS = 5;

/** Throws unless the task's baseline is what the search saw. */
function assertAsFound({ baseline }: ReadyTask, { revealing, passing: { public: remaining } }: Proposal): void {
  const hidden = new Set(baseline.hidden.expected.filter((test) => test.hidden > 0).map(({ name }) => name));
  const seen = [...revealing.values()].flat().filter(({ failure }) => failure);
  const unsteady = [...baseline.hidden.unstable, ...seen.map(({ name }) => name).filter((name) => !hidden.has(name))];
  if (unsteady.length > 0) throw new Dropped('its tests are unstable', listSome(unsteady));
  const passing = new Set(baseline.public?.expected.filter((test) => test.regression > 0).map(({ name }) => name));
  // A name may hold a time or a random value, so only the count is compared.
  if (baseline.public && passing.size < remaining.length - baseline.unstable.length)
    throw new Dropped(
      'other tests break when its own are taken out',
      listSome(remaining.filter((name) => !passing.has(name))),
    );
}

function experiencesOf(proposal: Proposal, shared: Once<Reference>, outdated: ReadonlySet<string>): Experiences {
  const { passing, failing, isRewritten, isPassedOver, revealing, whole } = proposal;
  // A test that has subtests fails along with them.
  const seen = [...revealing.values()]
    .flat()
    .flatMap(({ name }) => [name, ...[...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index))]);
  const of = (names: string[], mayFail: (name: string) => boolean): Experience => ({
    unstable: [],
    results: [],
    foreseen: { passing: names, mayFail, isPassedOver, failingAtStart: [...failing, ...seen] },
  });
  const alwaysFails = (name: string): boolean => failing.includes(name);
  const failsInThePast = (name: string): boolean =>
    isRewritten !== undefined && (isRewritten(name) || outdated.has(name));
  return {
    hidden: { ...of(passing.hidden, alwaysFails), shared, builds: proposal.builds },
    public: { ...of(passing.public, (name) => alwaysFails(name) || failsInThePast(name)), whole },
  };
}

export class Workshop {
  private readonly staging: TaskFolders;
  private readonly snapshots = new Once<string>();
  private readonly references = new Once<Reference>();
  /** Tests that failed with the fix of one past commit. They are likely to fail with the next commit's fix too. */
  private readonly outdated = new Set<string>();
  private readonly builds: Equipment['builds'] = { canBeReused: false };
  private staged = 0;
  private ownInstalls = 0;
  private services: FoundService[] = [];

  constructor(
    private readonly folders: TaskFolders,
    private readonly preparer: TaskPreparer,
    readonly store: GitStore,
    readonly own: OwnSettings,
    private readonly turns: LimitFunction,
    private readonly signal: AbortSignal,
  ) {
    const dir = path.join(preparer.tempDir, 'workshop');
    this.staging = { tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') };
  }

  /** The keys of task.yaml that run `tests` in a repo of these files. */
  async settingsFor(
    files: readonly StoredEntry[],
    tests: readonly StoredEntry[],
    sources: readonly string[],
  ): Promise<TaskSettings> {
    const project = new Project(this.store, files, tests);
    const detected = await detectTests(
      project,
      tests.map((file) => file.path),
      sources,
    );
    if ((this.own.tests?.hidden ?? detected.settings) === null)
      throw new UnfitCommit('no way to run its tests was found');
    const settings = settingsOf(detected, this.own);
    if (settings.tests.format === 'exit-code') throw new UnfitCommit('its test command reports no single tests');
    let setup = this.own.setup ? undefined : (detected.settings?.setup as InstallPlan | undefined);
    for (const { detector } of ECOSYSTEMS) setup &&= (await detector?.withoutOwnCode?.(project, setup)) ?? setup;
    const chosen = setup ?? settings.setup;
    return withServices(chosen ? { ...settings, setup: { ...chosen, onSnapshot: true } } : settings, this.services);
  }

  /** Adds the services that today's tests need, to these settings and to all later ones. */
  async findServices(
    id: string,
    files: readonly StoredEntry[],
    settings: TaskSettings,
    observer: Tryout['observer'],
  ): Promise<TaskSettings> {
    const { store, signal } = this;
    const offers = this.own.services ? [] : await detectServices(new Project(store, files, []));
    if (offers.length === 0) return settings;
    const commit = await store.commit(null, () => ({ put: files }));
    const equip: Tryout['equip'] = (tried) => this.equip(id, commit, tried);
    this.services = await chooseServices(offers, settings, { equip, store, commit, signal, observer });
    return withServices(settings, this.services);
  }

  private snapshotOf(commit: string): Promise<string> {
    return this.snapshots.of(commit, () => saveSnapshot(this.staging.hiddenTests, this.store, commit));
  }

  /** Installs the dependencies of `commit`. */
  async equip(id: string, commit: string, settings: TaskSettings): Promise<Equipment> {
    const snapshot = { id: await this.snapshotOf(commit) };
    const draft = {
      id: `${id}.${++this.staged}`,
      prompt: id,
      settings: { ...settings, snapshot },
      hiddenFiles: [],
      solution: null,
    };
    await writeTask(this.staging, draft);
    const source = { ...(await loadTask(this.staging, draft.id)), id };
    const { task, spec } = await this.preparer.equip(source).catch((error: unknown) => {
      // The folder is gone by the time that anyone reads this.
      if (error instanceof Error) error.message = error.message.replaceAll(source.dir, id);
      throw error;
    });
    const { store, own, builds, turns, signal } = this;
    return { task, spec, settings, store, own, builds, turns, signal };
  }

  /** For a past commit that today's dependencies do not suit. */
  async equipWithOwnInstall(id: string, commit: string, settings: TaskSettings): Promise<Equipment> {
    if (settings.setup && ++this.ownInstalls > MOST_OWN_INSTALLS)
      throw new PutOff(`it needs an install of its own, which only ${MOST_OWN_INSTALLS} commits get in one run`);
    return this.equip(id, commit, settings).catch((error: unknown) => {
      throw error instanceof InputError ? new Dropped('its dependencies no longer install', error.message) : error;
    });
  }

  private async check(draft: TaskDraft, proposal: Proposal): Promise<void> {
    const id = `${draft.id}.${++this.staged}`;
    await writeTask(this.staging, { ...draft, id });
    const experiences = experiencesOf(proposal, this.references, this.outdated);
    const ready = await loadTask(this.staging, id)
      .then((source) => this.preparer.ready({ ...source, id: draft.id }, experiences))
      .catch((error: unknown) => {
        throw error instanceof InputError ? new Dropped('it fails its check', error.message) : error;
      });
    assertAsFound(ready, proposal);
    for (const { name, excused } of ready.baseline.public?.expected ?? [])
      if (excused > 0 && proposal.isRewritten?.(name) === false) this.outdated.add(name);
    // The baseline has run both sides. Only a rule of the user's can still reject the fix.
    const { scope, requireTests, publicNames } = this.own;
    if ([scope, requireTests, publicNames].every((rule) => rule === undefined)) return;
    const findings = await checkVerdicts(
      { ...ready, store: ready.task.store, signal: this.signal },
      ready.task.solution ?? proposal.fix,
      1,
    );
    const failed = findings.find(({ status }) => status === 'fail');
    if (failed) throw new Dropped('it fails its check', `${failed.name}: ${failed.detail}`);
  }

  /** Checks the task, and writes it. */
  async publish(task: Pick<TaskDraft, 'id' | 'prompt' | 'heading'>, proposal: Proposal, origin: Origin): Promise<void> {
    const { store } = this;
    const { snapshot, start, hidden } = proposal;
    const isOfSnapshot = hidden.commit === snapshot;
    const hiddenFiles = [];
    if (!isOfSnapshot)
      for await (const file of filesOfCommit(store, hidden.commit))
        if (hidden.paths.includes(file.path)) hiddenFiles.push(file);
    const draft = {
      ...task,
      settings: {
        ...proposal.settings,
        snapshot: { id: await this.snapshotOf(snapshot), ...(isOfSnapshot && { hidden: hidden.paths }) },
        origin,
      },
      startPatch: start === snapshot ? undefined : await packedPatch(store, snapshot, start),
      hiddenFiles,
      solution: proposal.fix.patch,
    };
    await this.check(draft, proposal);
    await saveSnapshot(this.folders.hiddenTests, store, snapshot);
    await writeTask(this.folders, draft);
  }
}
