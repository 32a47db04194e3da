import path from 'node:path';
import { RUN_FILES, SCHEMA_VERSION } from '../bundle/layout.js';
import { newRunId } from '../bundle/run-folder.js';
import type { RunRecord } from '../bundle/run-schema.js';
import { isoTime } from '../common/clock.js';
import { VERSION } from '../common/package.js';
import { MASK } from '../common/secrets.js';
import { configDocument, readConfigDocument } from '../config/load.js';
import type { Config, ModelConfig } from '../config/schema.js';
import { hasCanaries } from '../grading/baseline.js';
import { describeHost } from '../telemetry/host.js';
import type { ReadyModel } from '../trial/context.js';
import type { Workbench } from './workbench.js';

export interface RunFacts extends Pick<RunRecord, 'configDir' | 'seed' | 'shard' | 'plan' | 'warnings'> {
  config: Config;
  workbench: Workbench;
  checkedModels: readonly ReadyModel[];
}

/** A `serve` command is the one place where a config may spell out a key. */
function withServeCommands(config: Config, change: (text: string, model: ModelConfig) => string): Config {
  const models = Object.entries(config.models).map(([key, model]) => {
    const { serve } = model;
    const changed = typeof serve === 'string' ? change(serve, model) : serve?.map((word) => change(word, model));
    return [key, { ...model, serve: changed }] as const;
  });
  return { ...config, models: Object.fromEntries(models) };
}

/** The config that a run began with, with the keys of this environment in place of the masked ones. */
export function storedConfig(runDir: string, run: RunRecord): Config {
  const stored = readConfigDocument(run.config, path.join(runDir, RUN_FILES.run));
  return withServeCommands(stored, (text, { apiKeyEnv }) =>
    text.replaceAll(MASK, () => process.env[apiKeyEnv ?? '']?.trim() ?? MASK),
  );
}

export async function describeRun({ config, workbench, checkedModels, ...rest }: RunFacts): Promise<RunRecord> {
  const { engine, gpu } = workbench;
  const tasks = [...workbench.tasks.values()];
  const planned = new Set(rest.plan.map(({ model }) => model));
  return {
    schemaVersion: SCHEMA_VERSION,
    id: newRunId(),
    createdAt: isoTime(),
    versions: { trialbox: VERSION, node: process.version },
    config: configDocument(withServeCommands(config, (text) => workbench.mask.text(text))),
    host: await describeHost(),
    gpus: gpu.devices,
    engine: { name: engine.name, version: engine.version },
    boundaries: tasks[0]?.boundaries ?? { engine: engine.name, checks: [] },
    tasks: tasks.map(({ task, spec, baseline }) => ({
      id: task.id,
      digest: task.digest,
      classification: task.spec.classification,
      checked: task.solution !== null,
      canaries: hasCanaries(baseline),
      commit: task.repo.commit,
      image: { name: spec.image.name, id: spec.image.id },
    })),
    agents: [...workbench.agents.values()].map(({ agent, kit }) => ({
      name: agent.name,
      kind: agent.kindName,
      version: agent.version,
      kitDigest: kit?.digest ?? null,
      tools: agent.tools && [...agent.tools],
      approval: agent.approval,
    })),
    models: Object.entries(config.models)
      .filter(([key]) => planned.has(key))
      .map(([key, { url, name, context, reasoning }]) => {
        const server = checkedModels.find((model) => model.server.key === key)?.server;
        return {
          key,
          url,
          name: server?.name ?? name ?? null,
          context: context ?? null,
          reasoning: reasoning ?? null,
          server: server?.facts ?? null,
        };
      }),
    ...rest,
  };
}
