import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSumsFile, kindOf, ownerOf } from '../../src/bundle/layout.js';
import { restoreCommands, withheldPlaces, withholdCommands } from '../../src/bundle/withheld.js';
import { configDocument, readConfigDocument } from '../../src/config/load.js';

test.each([
  ['run.json', 'metadata', null],
  ['grades/2/regrade.json', 'metadata', null],
  ['trials/t/attempts/1/gpu.jsonl', 'metadata', { trial: 't' }],
  ['trials/t/grades/1/trial.json', 'metadata', { trial: 't' }],
  ['trials/t/tests/trial.json', 'content', { trial: 't' }],
  ['trials/t/details.json.age', 'content', { trial: 't' }],
  ['inputs/hidden-tests/a/SHA256SUMS', 'content', { task: 'a' }],
  ['grades/1/inputs/hidden-tests/a/files/run.json', 'content', { task: 'a' }],
  ['run.log', 'content', null],
  ['something-new.json', 'content', null],
])('%s is %s', (file, kind, owner) => {
  expect([kindOf(file), ownerOf(file)]).toEqual([kind, owner]);
});

test('a hidden test that is named like a list of sums is none', () => {
  expect(['inputs/hidden-tests/a/SHA256SUMS', 'inputs/hidden-tests/a/files/SHA256SUMS'].map(isSumsFile)).toEqual([
    true,
    false,
  ]);
});

test('withheld commands leave a valid config, and come back only as they were', () => {
  const documentWith = (text) =>
    configDocument(
      readConfigDocument(
        {
          agents: { command: { command: ['sh', text] } },
          models: { m: { serve: text } },
          watchdog: { unsafe: [{ name: 'rule', command: text, path: text }] },
        },
        'the test',
      ),
    );
  const [document, withheld] = [documentWith('CANARY'), withholdCommands(documentWith('CANARY'))];
  expect(JSON.stringify(readConfigDocument(withheld, 'the test'))).not.toContain('CANARY');
  expect(withholdCommands(withheld)).toEqual(withheld);
  expect(restoreCommands(withheld, document)).toEqual(document);
  expect(withheldPlaces(restoreCommands(withheld, documentWith('other')))).toHaveLength(4);
});

test('a retention period is stored so that it reads back, and "m" is refused as unclear', () => {
  const read = (internal) => readConfigDocument({ retention: { internal } }, 'the test');
  const property = fc.property(
    fc.nat(99_999),
    fc.constantFrom('s', 'min', 'h', 'd', ' weeks', 'mo', 'Y'),
    (amount, unit) => {
      const config = read(`${amount}${unit}`);
      expect(readConfigDocument(configDocument(config), 'the test').retention).toEqual(config.retention);
    },
  );
  fc.assert(property, { seed: 1 });
  expect(read('2w').retention).toEqual({ internal: 14 * 86_400_000 });
  for (const bad of ['3m', 30, '-1d', '1.5d']) expect(() => read(bad)).toThrow('with its unit');
});
