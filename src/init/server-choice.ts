// Settles which model server the config names.
import { InputError } from '../common/errors.js';
import { plural, suggest } from '../common/text.js';
import { type FoundServer, examineServer, findServers, modelConfigOf } from './servers.js';
import type { StepContext } from './step.js';

const KIND_NAMES: Partial<Record<FoundServer['kind'], string>> = {
  'llama.cpp': 'llama.cpp',
  ollama: 'Ollama',
  vllm: 'vLLM',
  'lm-studio': 'LM Studio',
  scripted: 'the scripted model',
};

export const nameOfKind = ({ kind }: FoundServer): string => KIND_NAMES[kind] ?? 'an OpenAI-style server';

function describe(server: FoundServer): string {
  if (server.state === 'open') return `${nameOfKind(server)}, ${plural(server.models.length, 'model')}`;
  return { 'wants-key': 'wants a key', loading: 'is loading its model', absent: 'does not answer' }[server.state];
}

/** Ollama lists `coder` as `coder:latest`. */
export function listedName({ models }: FoundServer, name: string): string | undefined {
  return [name, `${name}:latest`].find((form) => models.includes(form));
}

/** The server that lists all of `--model`. */
function serverWith(names: readonly string[], servers: readonly FoundServer[]): FoundServer {
  const server = servers.find((one) => names.every((name) => listedName(one, name)));
  if (server) return server;
  const unknown = names.find((name) => !servers.some((one) => listedName(one, name)));
  if (unknown === undefined)
    throw new InputError('--model: no one server has all of these.', 'Name those of one, and add the rest by hand.');
  const known = servers.flatMap(({ models }) => models);
  throw new InputError(
    `--model: no server that was found lists "${unknown}".`,
    `${suggest(unknown, known)} For another server, add --model-url.`,
  );
}

/** Asks again for as long as nothing answers, unless the user keeps the address as it is. */
async function askForServer({ dialog, lookAt }: StepContext): Promise<FoundServer> {
  const parse = (place: string): ReturnType<typeof modelConfigOf> => modelConfigOf(place, undefined, 'The address');
  let { url } = parse(lookAt[0] ?? '8080');
  for (let tried = url; ; tried = url) {
    const config = parse(await dialog.text("What is the model server's URL?", url, parse));
    const server = await examineServer(config);
    url = config.url;
    if (server.state !== 'absent' || url === tried) return server;
    dialog.warn(`${url} does not answer (${server.answer}). Correct it, or press Enter to keep it.`);
  }
}

async function askForKey(server: FoundServer, { dialog }: StepContext): Promise<FoundServer> {
  if (server.state !== 'wants-key' || server.apiKeyEnv !== undefined) return server;
  const parse = (name: string): ReturnType<typeof modelConfigOf> =>
    modelConfigOf(server.url, name.trim() || undefined, 'The variable');
  const config = parse(await dialog.text('It wants a key. Which environment variable holds that?', '', parse));
  return config.apiKeyEnv === undefined ? server : examineServer(config);
}

/** `servers` are all that were seen. The chosen one may be out of reach for now. */
export async function chooseServer(context: StepContext): Promise<{ server: FoundServer; servers: FoundServer[] }> {
  const { answers, dialog, lookAt } = context;
  if (answers.modelUrl !== undefined) {
    const server = await examineServer(modelConfigOf(answers.modelUrl, answers.apiKeyEnv, 'the command line'));
    dialog.say(`Model server: ${server.url} (${describe(server)})`);
    return { server: await askForKey(server, context), servers: [server] };
  }
  const servers = await findServers(lookAt);
  const found = servers.map((server) => `Model server: ${server.url} (${describe(server)})`);
  dialog.say(found.join('\n') || `Model server: none found (looked at ${lookAt.join(', ')})`);
  if (answers.model) return { server: serverWith(answers.model, servers), servers };

  const choices = servers.map((server) => ({ value: server, label: server.url, hint: describe(server) }));
  const other = { value: null, label: 'Another one' };
  const picked =
    servers[0] && (await dialog.pick<FoundServer | null>('Which server?', [...choices, other], servers[0]));
  return { server: await askForKey(picked ?? (await askForServer(context)), context), servers };
}
