// Gives each task's sandboxes its variables and its dependencies.
import path from 'node:path';
import { listSome } from '../../common/text.js';
import { extend } from '../../config/variables.js';
import { SETUP_TOOLS, TOOLS } from '../../ecosystems/ecosystems.js';
import { mountsOf } from '../../ecosystems/tools.js';
import { GUEST } from '../../guest/protocol.js';
import { type SandboxSpec, baseEnv } from '../../sandbox/sandbox.js';
import { matcherFor } from '../paths.js';
import type { Task } from '../task.js';
import { findCopies } from './copies.js';
import { type Grantor, assertGranted } from './grants.js';
import { type InstallJob, type Installed, inputsOf, install, keyOf } from './installed.js';
import { layOut } from './layout.js';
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
  /** Also those under way or failed, so that tasks which share a setup run it once. */
  private readonly installs = new Map<string, Promise<Installed>>();

  constructor(private readonly options: ProviderOptions) {}

  /** `bare` with all that the task asks for. */
  async provide(task: Task, bare: SandboxSpec): Promise<Provided> {
    const { setup, env, build } = task.spec;
    const tools = setup || build !== undefined ? await mountsOf(SETUP_TOOLS) : [];
    const spec = { ...bare, dependencies: { id: null, mounts: tools, scratch: [], seed: null } };
    if (setup === undefined)
      return { spec: { ...spec, ...(env && { env: extend(baseEnv(bare.image), env) }) }, hints: [] };

    assertGranted(task, setup, this.options.config);
    const { files } = task;
    const job = { ...this.options, task, setup, spec };
    const installed = await this.installOnce(job, inputsOf(job, files));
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

  private installOnce(job: InstallJob, inputs: ReturnType<typeof inputsOf>): Promise<Installed> {
    const key = keyOf(job, inputs);
    const onRun = (): void => this.options.onStatus(`Running the setup of ${job.task.id} (once)`);
    const tempDir = path.join(job.tempDir, 'setups', key);
    const installing = this.installs.get(key) ?? install({ ...job, tempDir }, inputs, key, onRun);
    this.installs.set(key, installing);
    return installing;
  }
}
