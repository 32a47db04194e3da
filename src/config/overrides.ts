import path from 'node:path';
import type { z } from 'zod';
import { InputError } from '../common/errors.js';
import { spelledAs, suggest } from '../common/text.js';
import { configDocument, readConfigDocument } from './load.js';
import type { Config, configSchema } from './schema.js';
import { withCells } from './sweep.js';

/** Flags that narrow or override the config. */
export interface Overrides {
  agent?: string[] | undefined;
  model?: string[] | undefined;
  modelUrl?: string | undefined;
  repeat?: number | undefined;
  concurrency?: Config['concurrency'] | undefined;
  sandbox?: string | undefined;
  runs?: string | undefined;
}

/** The models as the file spells them, before they are parsed. */
type Models = NonNullable<z.input<typeof configSchema>['models']>;

/** `--agent` takes a name from the config, or a kind. */
function pickAgents({ agents }: Config, wanted: readonly string[], kinds: readonly string[]): object {
  if (wanted.length === 0) return Object.keys(agents).length > 0 ? agents : { builtin: { kind: 'builtin' } };
  const known = [...Object.keys(agents), ...kinds.filter((kind) => kind !== 'command')];
  const names = wanted.map((name) => spelledAs(name, known) ?? name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new InputError(`--agent: there is no agent "${unknown}".`, suggest(unknown, known));
  return Object.fromEntries(names.map((name) => [name, agents[name] ?? { kind: name }]));
}

/** `--model` takes a name from the config. */
function pickModels(models: Models, wanted: readonly string[]): Models {
  const configured = Object.keys(models);
  const unknown = wanted.find((key) => !configured.includes(key));
  if (unknown !== undefined) {
    throw new InputError(
      `--model: the config has no model "${unknown}".`,
      `${suggest(unknown, configured)} For another, add --model-url.`,
    );
  }
  return wanted.length === 0 ? models : Object.fromEntries(wanted.map((key) => [key, models[key]]));
}

/** With `--model-url`, `--model` may also be what the server calls a model. */
function modelsAt(url: string, models: Models, wanted: readonly string[]): Models {
  const configured = Object.keys(models);
  if (wanted.length === 0 && configured.length > 1)
    throw new InputError('--model-url does not say which model is there.', 'Add --model.');
  const cells = wanted.flatMap((key) =>
    models[key]?.cell ? [JSON.stringify([models[key].serve, models[key].url])] : [],
  );
  if (new Set(cells).size > 1)
    throw new InputError(
      '--model-url is one server, and these cells of a sweep need several.',
      'Leave it out, or name fewer cells with --model.',
    );
  const entry = (key: string): [string, Models[string]] => {
    const model = configured.includes(key) ? models[key] : undefined;
    if (model === undefined) return [key.replace(/[/:]/g, '-').slice(-80), { url, name: key }];
    // A clearance was given to one host, and does not move to another.
    const isSameHost = URL.parse(url)?.hostname === URL.parse(model.url ?? '')?.hostname;
    return [key, { ...model, url, serve: undefined, clearance: isSameHost ? model.clearance : undefined }];
  };
  const keys = wanted.length > 0 ? wanted : configured;
  return keys.length > 0 ? Object.fromEntries(keys.map(entry)) : { local: { url } };
}

export function applyOverrides(config: Config, overrides: Overrides, agentKinds: readonly string[] = []): Config {
  const document = configDocument(config);
  const { modelUrl } = overrides;
  const model = withCells(overrides.model ?? [], config.models);
  const models = document.models as Models;
  const changed = {
    ...document,
    agents: pickAgents(config, withCells(overrides.agent ?? [], config.agents), agentKinds),
    models: modelUrl === undefined ? pickModels(models, model) : modelsAt(modelUrl, models, model),
    sandbox: { ...(document.sandbox as object), engine: overrides.sandbox ?? config.sandbox.engine },
    repeat: overrides.repeat ?? config.repeat,
    concurrency: overrides.concurrency ?? config.concurrency,
    runs: overrides.runs === undefined ? config.runs : path.resolve(overrides.runs),
  };
  return readConfigDocument(changed, 'the command line');
}
