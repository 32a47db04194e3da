import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resolveAgent } from '../../src/agents/agents.js';
import { parseUserYaml } from '../../src/common/user-files.js';
import { configDocument, readConfigDocument } from '../../src/config/load.js';
import { applyOverrides } from '../../src/config/overrides.js';
import { configSchema } from '../../src/config/schema.js';

const load = (text) => parseUserYaml(text, 'trialbox.yaml', configSchema);
const modelsOf = (entry) => readConfigDocument({ models: { m: entry } }, 'the test').models;

const SWEEP = `models:
  coder:
    serve: llama-server -m $file --ctx-size \${context} --log-file "$HOME/log"
    sweep:
      temperature: [0.20, 0.7]
      file: [models/q4.gguf, models/q8.gguf]
      context: [8192]
  other: {}
agents:
  qwen-code:
    sweep: { tools: [[edit], [edit, read_file]] }
`;

describe('a sweep', () => {
  test('gives a cell for each combination, and those with one command follow one another', () => {
    const { models, agents } = load(SWEEP);
    expect(Object.keys(models)).toEqual([
      ...['coder-0.2-q4-8192', 'coder-0.7-q4-8192', 'coder-0.2-q8-8192', 'coder-0.7-q8-8192', 'other'],
    ]);
    expect(models['coder-0.7-q8-8192']).toMatchObject({
      serve: 'llama-server -m models/q8.gguf --ctx-size 8192 --log-file "$HOME/log"',
      ...{ temperature: 0.7, context: 8192 },
      cell: { of: 'coder', levels: { temperature: '0.7', file: 'q8', context: '8192' } },
    });
    expect(Object.entries(agents).map(([name, agent]) => resolveAgent(name, agent))).toMatchObject([
      { name: 'qwen-code-edit', kindName: 'qwen-code', tools: ['edit'] },
      { name: 'qwen-code-edit+read_file', kindName: 'qwen-code', tools: ['edit', 'read_file'] },
    ]);
  });

  test('is stored as its cells, and its own name picks them all', () => {
    const config = load(SWEEP);
    expect(readConfigDocument(configDocument(config), 'run.json')).toEqual(config);
    const picked = applyOverrides(config, { model: ['coder'], agent: ['qwen-code'] }, ['qwen-code']);
    expect([Object.keys(picked.models).length, Object.keys(picked.agents).length]).toEqual([4, 2]);
    // On one server, q4 and q8 would be the same model under two names.
    expect(() => applyOverrides(config, { model: ['coder'], modelUrl: 'http://127.0.0.1:1/v1' })).toThrow(/several/);
  });

  test.each([
    ['run {x} ${x} $x $xy', 'a', 'run a a a $xy'],
    ['run -m $x', 'my file;$(id)', "run -m 'my file;$(id)'"],
    ['run -m "dir/$x"', 'my file', `run -m "dir/"'my file'""`],
    ["run -m '$x'", "it's", `run -m '''it'\\''s'''`],
    ['run -m $x', '~/my file', "run -m ~/'my file'"],
    ['run $x -v', ['-fa', 'on'], 'run -fa on -v'],
    [['run', '$x', '--m=$x'], 'my file', ['run', 'my file', '--m=my file']],
    [['run', '$x', '-v'], [], ['run', '-v']],
  ])('fills %j with %j', (serve, value, filled) => {
    expect(Object.values(modelsOf({ serve, sweep: { x: [value] } }))[0].serve).toEqual(filled);
  });

  test.each([
    [['a/model.gguf', 'b/model.gguf'], /^m-a-model\.gguf m-b-model\.gguf$/],
    [['qwen2.5:7b', 'my q4.gguf', -1], /^m-qwen2\.5-7b m-my-q4 m--1$/],
    [['Think step by step', `ghp_${'a1B2'.repeat(9)}`], /^m-[\da-f]{6} m-[\da-f]{6}$/],
  ])('names the cells of %j', (x, names) => {
    expect(Object.keys(modelsOf({ serve: 'run $x', sweep: { x } })).join(' ')).toMatch(names);
  });

  test('gives any values names of their own, which can be stored', () => {
    const values = fc.uniqueArray(fc.string({ unit: 'grapheme', maxLength: 90 }), { minLength: 1, maxLength: 4 });
    const property = fc.property(values, (x) => {
      const config = readConfigDocument({ models: { m: { serve: ['run', '$x'], sweep: { x } } } }, 'the test');
      expect(Object.values(config.models).map(({ serve }) => serve[1])).toEqual(x);
      expect(readConfigDocument(configDocument(config), 'run.json')).toEqual(config);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each([
    [
      'sweep: { temprature: [1] }',
      ':3: models.m.sweep.temprature: is no setting, and is not used. Did you mean "temperature"?',
    ],
    ['sweep: { quantisation: [a] }', 'Put $quantisation in serve or name.'],
    ['sweep: { temperature: [1, hot] }', 'sweep.temperature.1: must be a plain number, not "hot"'],
    ['sweep: { temperature: [1, 1.0] }', 'has a value twice'],
    ['sweep: { temperature: [] }', 'must not be empty'],
    ['sweep: { temperature: 1 }', 'must be a list'],
    ['seed: 2\n    sweep: { seed: [1] }', ':4: models.m.sweep.seed: is also set beside the sweep'],
    ['sweep: { seed: [1] }\n  m-1: {}', 'gives the name "m-1" a second time'],
    [`sweep: { seed: &n [${[...Array(40).keys()]}], topK: *n }`, 'more than 1000 combinations'],
  ])('refuses %s', (lines, message) => {
    expect(() => load(`models:\n  m:\n    ${lines}\n`)).toThrow(message);
  });
});
