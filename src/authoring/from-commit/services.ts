// Gives the tasks of a repo's commits the services that their tests need.
import path from 'node:path';
import type { TaskPreparer } from '../../batch/task-preparer.js';
import { ExplainedError } from '../../common/errors.js';
import { Once } from '../../common/once.js';
import { Project } from '../../ecosystems/detection.js';
import { filesOfCommit } from '../../repo/commit-files.js';
import type { GitStore } from '../../repo/git-store.js';
import { loadTask } from '../../task/load.js';
import { type Tryout, chooseServices } from '../services/choose.js';
import { type FoundService, detectServices, withServices } from '../services/detect.js';
import { type TaskDraft, type TaskSettings, writeTask } from '../write.js';
import type { Split } from './split.js';

export interface ServiceOptions extends Pick<Tryout, 'signal' | 'observer'> {
  /** Called only for a repo that names services. Null if no sandbox is to be started. */
  openPreparer: (() => Promise<TaskPreparer>) | null;
}

export class CommitServices {
  /** Commits that name the same services share one choice. */
  private readonly choices = new Once<FoundService[]>();
  private preparer: Promise<TaskPreparer> | undefined;
  private staged = 0;

  constructor(
    private readonly store: GitStore,
    private readonly options: ServiceOptions,
  ) {}

  /** The draft's settings with its services, unless the user has named some. */
  async settingsFor(draft: TaskDraft, split: Split): Promise<TaskSettings> {
    const { settings } = draft;
    const { openPreparer, observer } = this.options;
    const offers = settings.services
      ? []
      : await detectServices(new Project(this.store, split.startFiles, split.hiddenFiles));
    const [first] = offers;
    if (first === undefined) return settings;
    const choose = async (): Promise<FoundService[]> => {
      if (openPreparer)
        return chooseServices(
          offers,
          settings,
          await this.tryoutOf(draft, split, await (this.preparer ??= openPreparer())),
        );
      observer.onWarning(`The services of ${first.file} are taken untried. Remove those that the tests do not need.`);
      return first.services;
    };
    const chosen = await this.choices.of(JSON.stringify(offers), choose).catch((error: unknown) => {
      // The task cannot be made ready even without services. Its check will report that.
      if (error instanceof ExplainedError) return first.services;
      throw error;
    });
    return withServices(settings, chosen);
  }

  private async tryoutOf(
    { id, prompt }: TaskDraft,
    { start, fixed, hiddenFiles }: Split,
    preparer: TaskPreparer,
  ): Promise<Tryout> {
    const { store } = this;
    const folders = {
      tasks: path.join(preparer.tempDir, 'tryout/tasks'),
      hiddenTests: path.join(preparer.tempDir, 'tryout/hidden'),
    };
    const commit = await store.commit(fixed, () => ({ put: hiddenFiles }));
    const equip: Tryout['equip'] = async (settings) => {
      const name = String(++this.staged);
      await writeTask(folders, {
        id: name,
        prompt,
        settings,
        repo: filesOfCommit(store, start),
        hiddenFiles: [],
        solution: null,
      });
      return preparer.equip({ ...(await loadTask(folders, name)), id });
    };
    return { ...this.options, store, commit, equip };
  }
}
