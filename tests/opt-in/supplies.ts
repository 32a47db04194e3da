// The servers and models of the real-model tests. What no variable points to is downloaded once, into REAL_DIR.
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { ROOT, readText, tempDir, writeFiles } from '../support/files.js';
import { freePort } from '../support/model-servers.js';

const { env } = process;
export const REAL_DIR = path.resolve(env.TRIALBOX_REAL_DIR ?? path.join(ROOT, '.tools/real'));
export const THREADS = env.TRIALBOX_REAL_THREADS ?? '2';
/** A reply that rambles is cut here, so that a trial on a CPU ends. */
export const MOST_TOKENS = 160;
export const JINJA_TEMPLATE = path.join(import.meta.dirname, 'chat-template.jinja');

const TOKENIZER = ['tokenizer.json', 'tokenizer_config.json', 'special_tokens_map.json', 'vocab.json', 'merges.txt'];
const MODEL_FILES = ['config.json', 'generation_config.json', ...TOKENIZER, 'model.safetensors'];

/** Each gets a prefix of its own: in a shared one, Ollama loads llama.cpp's libraries and aborts. */
async function program(variable, name, condaPackage) {
  if (env[variable]) return env[variable];
  const prefix = path.join(REAL_DIR, 'programs', name);
  const file = path.join(prefix, 'bin', name);
  if (existsSync(file)) return file;
  const create = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  await execa('micromamba', [...create, `${condaPackage}=*=cpu*`]).catch((cause) => {
    throw new Error(`${name} cannot be installed with micromamba. Install that, or set ${variable}.`, { cause });
  });
  return file;
}

export const getLlamaServer = () => program('TRIALBOX_REAL_LLAMA_SERVER', 'llama-server', 'llama.cpp');
export const getOllama = () => program('TRIALBOX_REAL_OLLAMA', 'ollama', 'ollama');

async function download(model) {
  const dir = path.join(env.TRIALBOX_REAL_MODELS ?? path.join(REAL_DIR, 'safetensors'), model);
  mkdirSync(dir, { recursive: true });
  for (const name of MODEL_FILES) {
    const file = path.join(dir, name);
    if (existsSync(file)) continue;
    const url = `https://huggingface.co/HuggingFaceTB/${model}/resolve/main/${name}`;
    await execa('curl', ['--fail', '--silent', '--show-error', '--location', '--output', `${file}.part`, url]);
    renameSync(`${file}.part`, file);
  }
  return dir;
}

/** Keeps a server from the user's own models, keys and port. */
export const ollamaEnv = (port) => ({
  HOME: path.join(REAL_DIR, 'home'),
  OLLAMA_MODELS: path.join(REAL_DIR, 'ollama-models'),
  OLLAMA_HOST: `127.0.0.1:${port}`,
  OLLAMA_NO_CLOUD: '1',
});

/** Imports a SmolLM2 into Ollama as `name`, and returns its GGUF file, which llama.cpp loads too. */
export async function getModel({ name, model, quantization, context }) {
  const options = { env: ollamaEnv(await freePort()) };
  mkdirSync(options.env.HOME, { recursive: true });
  const file = await getOllama();
  const ollama = (...args) => execa(file, args, options);
  const create = (target, lines, ...flags) => {
    const dir = writeFiles(tempDir(), { Modelfile: lines.join('\n') });
    return ollama('create', target, '--file', path.join(dir, 'Modelfile'), ...flags);
  };
  const server = execa(file, ['serve'], { ...options, reject: false });
  try {
    const { stdout: known } = await vi.waitFor(() => ollama('list'), { timeout: 120_000, interval: 500 });
    if (!known.includes(`${name}-weights:`))
      await create(`${name}-weights`, [`FROM ${await download(model)}`], '--quantize', quantization);
    await create(name, [
      `FROM ${name}-weights`,
      `TEMPLATE """${readText(import.meta.dirname, 'chat-template.gotmpl')}"""`,
      `PARAMETER num_ctx ${context}`,
      `PARAMETER num_thread ${THREADS}`,
      `PARAMETER num_predict ${MOST_TOKENS}`,
      'PARAMETER temperature 0',
      'PARAMETER stop <|im_end|>',
    ]);
    return /^FROM (.*)$/m.exec((await ollama('show', name, '--modelfile')).stdout)[1];
  } finally {
    server.kill();
    await server;
  }
}
