import { homedir } from 'node:os';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../src/common/errors.js';
import { configDocument, loadConfig, readConfigDocument } from '../../src/config/load.js';
import { applyOverrides } from '../../src/config/overrides.js';
import { tempDir, writeFiles } from '../support/files.js';

const FULL = `tasks: tâches de test
sandbox: { memory: 1500MB, allow: ["*.example.test:443", "[::1]:80"] }
budget: { time: 1h30m }
watchdog:
  unsafe: [{ name: publish, command: npm publish }]
models:
  local: { url: "http://gpu.test:8080/v1/", name: qwen, clearance: confidential, serve: ./serve.sh, startTimeout: 90s }
agents:
  mine: { command: [my-agent, --yes], kit: kit }
`;
const dir = path.join(tempDir(), 'my projé');
const file = path.join(dir, 'trialbox.yaml');
async function load(content) {
  writeFiles(dir, { 'trialbox.yaml': content });
  return (await loadConfig(file)).config;
}

describe('a config file', () => {
  it.each(['', '# nothing\n', 'sandbox:\n  # cpus: 1\nbudget:\n  time:\n'])('has defaults for %j', async (text) => {
    expect(await load(text)).toMatchObject({
      runs: path.join(dir, 'runs'),
      sandbox: { engine: 'auto', cpus: 2, memory: 2 ** 32, processes: 512, disk: 2 ** 31, allow: [] },
      budget: { time: 1_800_000, turns: 150, toolCalls: 300, tokens: 5_000_000 },
      retries: 2,
    });
  });

  it.each([
    ['UTF-8', FULL],
    ['a BOM and CRLF', `\ufeff${FULL.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${FULL}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${FULL}`, 'utf16le').swap16()],
    ['UTF-16 with no mark', Buffer.from(FULL, 'utf16le')],
    ['brackets in comments', `# ${'['.repeat(200)}\n${FULL}`],
  ])('is read with %s', async (_, content) => {
    expect(await load(content)).toMatchObject({
      tasks: path.join(dir, 'tâches de test'),
      sandbox: { memory: 1.5e9 },
      budget: { time: 5_400_000 },
      models: { local: { url: 'http://gpu.test:8080/v1' } },
      agents: { mine: { kit: path.join(dir, 'kit') } },
    });
  });

  it('keeps an agent that is only named', async () => {
    expect((await load('agents:\n  qwen-code:\n  codex:\n')).agents).toEqual({ 'qwen-code': {}, codex: {} });
  });

  it('keeps the spelling of text that looks like a number', async () => {
    const config = await load('runs: 007\nmodels: { 3.10: { name: 3.10, seed: 010, serve: [run, 1e3, True] } }');
    expect(config.runs).toBe(path.join(dir, '007'));
    expect(config.models).toMatchObject({ '3.10': { name: '3.10', seed: 10, serve: ['run', '1e3', 'True'] } });
  });

  it('takes anchors, and ~ for the home folder', async () => {
    const config = await load('runs: ~/runs\nmodels:\n  a: &a { context: 8 }\n  b: { <<: *a, name: b }');
    expect(config).toMatchObject({ runs: path.join(homedir(), 'runs'), models: { b: { context: 8, name: 'b' } } });
  });

  const bomb = (use) =>
    [
      'a0: &a0 { x: 1 }',
      ...Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} ${use(Array(9).fill(`*a${n}`))}`),
    ].join('\n');
  it.each([
    ['\nsandbx:\n  cpus: 1', ':2: unknown key "sandbx". Did you mean "sandbox"?'],
    ['models:\n  a:\n    contxt: 5', ':3: unknown key "models.a.contxt". Did you mean "context"?'],
    ['watchdog:\n  unsafe:\n    - path: a', ':3: watchdog.unsafe.0.name: is missing. Add it.'],
    ['watchdog: { unsafe: [{ name: a, host: "a.test:443" }] }', 'must be a host with no port'],
    ['watchdog: { unsafe: [{ name: a, command: "(" }] }', 'must be a JavaScript regular expression'],
    ['sandbox: { engine: dokcer }', ':1: sandbox.engine: "dokcer" is unknown. Did you mean "docker"?'],
    ['sandbox: { memory: 4096 }', 'sandbox.memory: must be a size with its unit'],
    ['sandbox: { allow: a.test:443 }', 'must be a list, such as [a, b], not "a.test:443"'],
    ['sandbox: { allow: [a.test:70000] }', 'sandbox.allow.0: must be host:port'],
    ['budget:\n  tokens: 5,000', ':2: budget.tokens: must be a plain number, not "5,000"'],
    ['repeat: 0', 'repeat: must be more than 0, not 0'],
    ['repeat: 1.5', 'repeat: must be a whole number, not 1.5'],
    ['watchdog: { defaultRules: no }', 'must be true or false, not "no"'],
    ['models: { a: { url: "localhost:8080" } }', 'models.a.url: must be a URL'],
    ['models: { a: { url: "http://a.test/v1?key=1" } }', 'must be the base URL alone'],
    ['models: { "a/b": {} }', 'a name has up to 80 characters'],
    ['agents: { a: { command: my-agent --yes } }', 'must be a list, such as [my-agent, --yes]'],
    ['- a', 'the file: must be "key: value" lines, not a list'],
    ['constructor: 1', 'unknown key "constructor"'],
    ['repeat: 1\nrepeat: 2', ':2: not valid YAML: a key occurs twice\nKeep one'],
    ['repeat: 1\n---\nrepeat: 2', ':2: not valid YAML: a second document'],
    ['```yaml\nrepeat: 1\n```', ':1: not valid YAML: a Markdown fence'],
    ['retries: 1\nrepeat:\u00a01', ':2: not valid YAML: a no-break space'],
    ['sandbox:\n\tcpus: 1', 'Indent with spaces'],
    ['sandbox:\n  allow: [*.a.test:443]', 'Quote any value that starts with "*"'],
    ['models:\n  a:\n    serve: ! false', ':3: YAML drops a leading "!"'],
    [`a: ${'['.repeat(50_000)}`, 'nests more than 50 levels'],
    [`${'- '.repeat(50_000)}a`, 'nests more than 50 levels'],
    [Array.from({ length: 99 }, (_, n) => `${' '.repeat(n)}a:\n`).join(''), 'nests more than 50 levels'],
    [Array.from({ length: 50_000 }, (_, n) => `k${n}: 1\n`).join(''), 'has too many entries'],
    [bomb((uses) => `[${uses}]`), 'its aliases expand too far'],
    [bomb((uses) => `{ <<: [${uses}] }`), 'its aliases expand too far'],
    ['a: &a [*a]', 'its aliases expand too far'],
    ['#'.repeat(2 ** 21), 'is 2 MiB.\nKeep it under 1 MiB.'],
    [Buffer.from('tasks: tâches', 'latin1'), 'is not UTF-8 text.\nSave it as UTF-8.'],
  ])('explains mistake %#', async (content, words) => {
    const error = await load(content).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(words);
    expect(error.message.slice(0, file.length)).toBe(file);
  });

  it.each(['apiKeyEnv: sk-hunter2', 'apiKey: sk-hunter2', 'url: "http://me:hunter2@a.test"'])(
    'refuses %s without repeating the secret',
    (line) => expect(load(`models: { a: { ${line} } }`)).rejects.toThrow(/^(?!.*hunter2).*models\.a/s),
  );

  it('must be there if it is named', async () => {
    await expect(loadConfig(path.join(dir, 'other.yaml'))).rejects.toThrow('other.yaml is missing.');
    await expect(loadConfig(path.dirname(dir))).rejects.toThrow('is not a file.');
  });

  it.each(['', FULL])('comes back the same from its stored form %#', async (text) => {
    const config = await load(text);
    expect(readConfigDocument(JSON.parse(JSON.stringify(configDocument(config))), 'run.json')).toEqual(config);
  });
});

describe('overrides', () => {
  const apply = async (overrides, text = FULL) => applyOverrides(await load(text), overrides, ['noop', 'command']);

  it('change only what they name', async () => {
    const config = await load(FULL);
    expect(await apply({})).toEqual(config);
    expect(await apply({ repeat: 3, sandbox: 'podman', runs: 'out', agent: ['noop'] })).toEqual({
      ...config,
      repeat: 3,
      runs: path.resolve('out'),
      sandbox: { ...config.sandbox, engine: 'podman' },
      agents: { noop: { kind: 'noop' } },
    });
  });

  it('need no config for a model at a URL', async () => {
    const modelUrl = 'http://127.0.0.1:11434/v1';
    expect(await apply({ modelUrl, model: ['org/qwen:7b'] }, '')).toMatchObject({
      agents: { builtin: { kind: 'builtin' } },
      models: { 'org-qwen-7b': { url: modelUrl, name: 'org/qwen:7b' } },
    });
  });

  it('move no clearance to another host, and start no server', async () => {
    const at = async (modelUrl) => (await apply({ modelUrl })).models.local;
    expect(await at('http://gpu.test:9/v1')).toMatchObject({ clearance: 'confidential', serve: undefined });
    expect(await at('http://other.test/v1')).toMatchObject({ name: 'qwen', clearance: undefined });
  });

  it.each([
    [{ agent: ['mien'] }, FULL, 'there is no agent "mien".\nDid you mean "mine"?'],
    [{ model: ['locl'] }, FULL, 'Did you mean "local"?'],
    [{ sandbox: 'podmn' }, FULL, 'the command line: sandbox.engine: "podmn" is unknown. Did you mean "podman"?'],
    [{ modelUrl: 'nowhere' }, FULL, 'must be a URL'],
    [{ modelUrl: 'http://a.test' }, 'models: { a: {}, b: {} }', 'Add --model.'],
  ])('explain %j', (overrides, text, words) => expect(apply(overrides, text)).rejects.toThrow(words));
});
