// Gives each task's sandboxes its variables and its dependencies.
import path from 'node:path';
import { listSome } from '../../common/text.js';
import { extend } from '../../config/variables.js';
import { SETUP_TOOLS, TOOLS } from '../../ecosystems/ecosystems.js';
import { mountsOf } from '../../ecosystems/tools.js';
import { GUEST } from '../../guest/protocol.js';
import type { Mount } from '../../sandbox/engine.js';
import { type Dependencies, type SandboxSpec, baseEnv } from '../../sandbox/sandbox.js';
import { matcherFor } from '../paths.js';
import type { Task } from '../task.js';
import { BuildCaches } from './build-caches.js';
import { findCopies } from './copies.js';
import { type Grantor, assertGranted } from './grants.js';
import { layOut } from './layout.js';
import { SharedInstalls } from './sharing.js';
import { trialVariables } from './variables.js';

const isUnremarkable = matcherFor(TOOLS.flatMap(({ unremarkable = [] }) => unremarkable));

export interface ProviderOptions extends Grantor {
  modelUrls: readonly string[];
  tempDir: string;
  signal: AbortSignal;
  onStatus(line: string): void;
  onWarning(message: string): void;
}

export interface Provided {
  spec: SandboxSpec;
  /** What may explain it if the task's tests do not work. */
  hints: string[];
}

export class DependencyProvider {
  private readonly installs = new SharedInstalls();
  private readonly caches: BuildCaches;
  private tools: Promise<Mount[]> | undefined;

  constructor(private readonly options: ProviderOptions) {
    this.caches = new BuildCaches(options);
  }

  /** `bare` with all that the task asks for. */
  async provide(task: Task, bare: SandboxSpec): Promise<Provided> {
    const { spec, hints } = await this.withPackages(task, bare);
    const warm = await this.caches.for(task, spec);
    const mounts = [...spec.dependencies.mounts, ...warm.map(({ mount }) => mount)];
    return { spec: { ...spec, dependencies: { ...spec.dependencies, mounts, warm } }, hints };
  }

  private async withPackages(
    task: Task,
    bare: SandboxSpec,
  ): Promise<Provided & { spec: { dependencies: Dependencies } }> {
    const { setup, env, build } = task.spec;
    const tools = setup || build !== undefined ? await (this.tools ??= mountsOf(SETUP_TOOLS)) : [];
    const spec = { ...bare, dependencies: { id: null, mounts: tools, scratch: [], seed: null } };
    if (setup === undefined)
      return { spec: { ...spec, ...(env && { env: extend(baseEnv(bare.image), env) }) }, hints: [] };

    assertGranted(task, setup, this.options.config);
    const { files } = task;
    const installed = await this.installs.for({ ...this.options, task, setup, spec });
    const stale = await findCopies(task, installed);
    const staleHint = `setup installs ${listSome(stale)}, a copy of what the fix changes. Tests that load it never see a patch: install the project as a link, or editable.`;
    if (stale.length > 0) this.options.onWarning(`In the task ${task.id}, ${staleHint}`);

    const taskFiles = [...files, ...task.hiddenFiles, ...(task.solution?.changes ?? [])].map((file) => file.path);
    const dependencies = layOut(installed, taskFiles);
    const variables = extend(baseEnv(bare.image), trialVariables(path.join(installed.root, GUEST.deps)));
    const lost = [...installed.dropped, ...installed.changed].filter((file) => !isUnremarkable(file));
    return {
      spec: {
        ...bare,
        env: extend(variables, env),
        dependencies: { ...dependencies, mounts: [...tools, ...dependencies.mounts] },
      },
      hints: [
        ...(lost.length > 0
          ? [`What setup wrote to ${listSome(lost, 5)} was dropped: make it in "build", or list it in setup.keep.`]
          : []),
        ...(stale.length > 0 ? [`Its ${staleHint}`] : []),
      ],
    };
  }
}
