import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { resolveAgent } from '../../src/agents/agents.js';
import { addToPrompt } from '../../src/authoring/check/add-to-prompt.js';
import { readRows } from '../../src/authoring/import/swe-bench-rows.js';
import { buildProgram } from '../../src/cli/program.js';
import { asMeant } from '../../src/common/as-meant.js';
import { parseUserYaml, readUserText } from '../../src/common/user-files.js';
import { applyOverrides } from '../../src/config/overrides.js';
import { configSchema } from '../../src/config/schema.js';
import { taskSchema } from '../../src/task/schema.js';
import { tempDir, writeFiles } from '../support/files.js';

const config = (text) => parseUserYaml(text, 'trialbox.yaml', configSchema);

test.each([
  ['sandbox: { engine: Docker, cpus: "1.5" }', 'sandbox: { engine: docker, cpus: 1.5 }'],
  ['repeat: "2"\nwatchdog: { defaultRules: "False" }', 'repeat: 2\nwatchdog: { defaultRules: false }'],
  ['models: { a: { clearance: INTERNAL, seed: "-1" } }', 'models: { a: { clearance: internal, seed: -1 } }'],
  ['agents: { a: &a { approval: YOLO }, b: *a }', 'agents: { a: { approval: yolo }, b: { approval: yolo } }'],
  ["audit: { suite: Quick, minScore: '0.9' }", 'audit: { suite: quick, minScore: 0.9 }'],
])('%s is the clean form', (typed, clean) => {
  expect(config(typed)).toEqual(config(clean));
});

test('text stays as it is, and what is unclear or out of range is still refused', () => {
  expect(config('runs: "2"\nmodels: { A: { name: "True" } }')).toMatchObject({
    runs: '2',
    models: { A: { name: 'True' } },
  });
  expect(() => config('repeat: "1,000"')).toThrow('repeat: must be a plain number, not "1,000"');
  expect(() => config('repeat: ""')).toThrow('must be a plain number');
  expect(() => config('repeat: "true"')).toThrow('must be a plain number');
  expect(() => config('retries: 1\nrepeat: "0"')).toThrow(':2: repeat: must be more than 0');
});

test('any case and any quotes give the settings that the digest of a clean task.yaml is made of', () => {
  const anyCase = (word) => fc.mixedCase(fc.constant(word));
  const yamlOf = (kind, format, flag, times) =>
    `classification: ${kind}\nrequireTests: ${flag}\ntests: { format: ${format}, hidden: "True" }\n` +
    `scenario: { commands: { a: [{ times: ${times} }] } }`;
  const property = fc.property(
    anyCase('public'),
    anyCase('exit-code'),
    fc.boolean(),
    fc.nat(),
    (kind, format, flag, n) => {
      const [typed, clean] = [
        yamlOf(kind, format, `"${flag}"`, `'${n + 1}'`),
        yamlOf('public', 'exit-code', flag, n + 1),
      ];
      expect(JSON.stringify(asMeant(taskSchema, parse(typed)))).toBe(JSON.stringify(parse(clean)));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('every flag with choices takes them in any case, and so does a kind of agent', () => {
  const optionsOf = (command) => [...command.options, ...command.commands.flatMap(optionsOf)];
  const withChoices = optionsOf(buildProgram()).filter(({ argChoices }) => argChoices);
  expect(withChoices.length).toBeGreaterThan(5);
  for (const option of withChoices) {
    expect(option.argChoices.map((choice) => option.parseArg(choice.toUpperCase()))).toEqual(option.argChoices);
    expect(() => option.parseArg('another')).toThrow('Allowed choices');
  }
  expect(resolveAgent('mine', { kind: 'Qwen-Code' }).kindName).toBe('qwen-code');
  expect(applyOverrides(config(''), { agent: ['Codex'] }, ['codex']).agents).toEqual({ codex: { kind: 'codex' } });
});

const littleEndian = (text) => Buffer.from(text, 'utf16le');
test.each([
  ['UTF-8 with a mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16', (text) => littleEndian(`\ufeff${text}`)],
  ['big-endian UTF-16', (text) => littleEndian(`\ufeff${text}`).swap16()],
  ['UTF-16 with no mark', littleEndian],
  ['big-endian UTF-16 with no mark', (text) => littleEndian(text).swap16()],
])('every reader gives one answer for %s', async (_, encode) => {
  const dir = writeFiles(tempDir(), { 'prompt.md': encode('Répare.\n'), 'a.jsonl': encode('{"instance_id":"é"}\n') });
  expect(await readUserText(await addToPrompt(dir, 'Ça.\n'))).toBe('Répare.\n\nÇa.\n');
  const rows = [];
  for await (const { value } of readRows(path.join(dir, 'a.jsonl'))) rows.push(value);
  expect(rows).toEqual([{ instance_id: 'é' }]);
});
