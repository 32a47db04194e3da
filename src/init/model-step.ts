import { InputError } from '../common/errors.js';
import { listSome, suggest } from '../common/text.js';
import { destinationOf, isLoopback } from '../gateway/allow-list.js';
import { curesFor } from '../models/servers/index.js';
import { chooseServer, listedName, nameOfKind } from './server-choice.js';
import { type FoundServer, describeModel } from './servers.js';
import type { WizardStep, StepContext } from './step.js';
import { comment, noted, scalar } from './yaml-lines.js';

/** With less, an agent's own prompt and a few files fill the window. */
const ROOMY_CONTEXT = 32_768;

interface ChosenModel {
  key: string;
  /** Null if the server could not say. A run then takes its only model. */
  name: string | null;
  servedContext: number | null;
}

/** A short name for the config and the reports, which is not among `taken`. */
export function keyFor(name: string, taken: readonly string[]): string {
  const last = name.split(/[\\/]/).at(-1) ?? '';
  const words = last.replace(/:latest$|\.gguf$/i, '').match(/[\p{L}\p{N}][\p{L}\p{N}._]*/gu) ?? ['local'];
  const stem = [...words.join('-')].slice(0, 60).join('');
  let key = stem;
  for (let number = 2; taken.includes(key); number++) key = `${stem}-${number}`;
  return key;
}

function knownName(server: FoundServer, name: string): string {
  const listed = listedName(server, name);
  // llama.cpp answers to any name.
  if (listed !== undefined || server.models.length === 0 || server.kind === 'llama.cpp') return listed ?? name;
  throw new InputError(`--model: ${server.url} does not list "${name}".`, suggest(name, server.models));
}

async function chooseNames(server: FoundServer, { answers, dialog }: StepContext): Promise<string[]> {
  const { models } = server;
  if (answers.model) return [...new Set(answers.model.map((name) => knownName(server, name)))];
  if (models.length === 1) dialog.say(`Model: ${models[0]}`);
  if (models.length < 2) return models;
  const likeliest = models.find((name) => /code|devstral/i.test(name)) ?? models[0] ?? '';
  const choices = models.map((name) => ({ value: name, label: name }));
  return dialog.pickSome('Which models?', choices, [likeliest]);
}

async function examine(server: FoundServer, name: string, { dialog }: StepContext): Promise<number | null> {
  if (server.state !== 'open') return null;
  const { facts, warnings } = await describeModel(server, name);
  for (const warning of warnings) dialog.warn(warning);
  const { servedContext } = facts;
  if (servedContext !== null && servedContext < ROOMY_CONTEXT) {
    const cure = curesFor(server.kind).context(ROOMY_CONTEXT);
    dialog.warn(`"${name}" has a context of ${servedContext} tokens, which a coding agent soon fills. ${cure}`);
  }
  return servedContext;
}

function problemOf({ url, state, answer, apiKeyEnv, models }: FoundServer, names: string[]): string | undefined {
  if (state === 'absent')
    return `No model server answers at ${url} (${answer}). Start one there, or correct "url" in the config.`;
  if (apiKeyEnv !== undefined && !process.env[apiKeyEnv]?.trim())
    return `${apiKeyEnv} is not set. Export the key in it.`;
  if (state === 'wants-key') {
    return apiKeyEnv === undefined
      ? `${url} wants a key. Put it in an environment variable, and name that under "apiKeyEnv" in the config.`
      : `${url} refused the key (${answer}). Set ${apiKeyEnv} to one that it accepts.`;
  }
  const isEmpty = state === 'open' && models.length + names.length === 0;
  return isEmpty ? `${url} lists no chat model. Load one there.` : undefined;
}

function linesOf(server: FoundServer, { key, name, servedContext }: ChosenModel): string[] {
  const { url, state, apiKeyEnv } = server;
  const isRemote = !isLoopback(destinationOf(new URL(url)).host);
  return [
    `  ${scalar(key)}:`,
    noted(`    url: ${scalar(url)}`, state === 'open' ? nameOfKind(server) : null),
    name === null ? noted('    # name: my-model', 'needed if the server has several') : `    name: ${scalar(name)}`,
    apiKeyEnv !== undefined && noted(`    apiKeyEnv: ${scalar(apiKeyEnv)}`, 'the variable that holds the key'),
    apiKeyEnv === undefined && state === 'wants-key' && noted('    # apiKeyEnv: MODEL_KEY', 'the server wants a key'),
    servedContext !== null && noted(`    # context: ${servedContext}`, 'as served now; set it, and less is an error'),
    isRemote && noted('    # clearance: internal', 'without it, this host gets only public and synthetic tasks'),
  ].filter((line) => line !== false);
}

export const modelStep: WizardStep = async (context) => {
  const { server, servers } = await chooseServer(context);
  const names = await chooseNames(server, context);
  const models: ChosenModel[] = names.length > 0 ? [] : [{ key: 'local', name: null, servedContext: null }];
  for (const name of names) {
    const taken = models.map(({ key }) => key);
    models.push({ key: keyFor(name, taken), name, servedContext: await examine(server, name, context) });
  }
  const others = server.models.filter((name) => !names.includes(name));
  return {
    lines: [
      'models:',
      ...models.flatMap((model) => linesOf(server, model)),
      ...(others.length > 0 ? [`  ${comment(`Also on this server: ${listSome(others, 5)}`)}`] : []),
    ],
    facts: { servers, models: models.map((model) => ({ ...model, url: server.url })) },
    problem: problemOf(server, names),
  };
};
